"""One step of backpropagation, seen from inside."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from digitry.engine import Batch, Dense, Dropout, Network, Trainer, backpropagate
from digitry.nets._shared.base import Floats


@dataclass(frozen=True)
class LayerTrace:
    """What one layer did with one sample."""

    inputs: Floats
    sums: Floats
    outputs: Floats
    deltas: Floats
    """δ: how fast the loss falls as each sum rises."""
    weight_changes: Floats
    """Δw, as (inputs, units)."""
    bias_changes: Floats | None

    def __str__(self) -> str:
        names = ("inputs ", "sums   ", "outputs", "δ      ", "Δw     ", "Δbias  ")
        return "\n".join(
            f"{name} {np.array2string(values, precision=4, suppress_small=True, prefix=f'{name} ')}"
            for name, values in zip(names, vars(self).values(), strict=True)
            if values is not None
        )


def trace_step(trainer: Trainer, x: Floats, target: NDArray[Any]) -> list[LayerTrace]:
    """Let a copy of `trainer` learn one sample, and report on each of its dense layers."""
    trainer, before = copy.deepcopy(trainer), trainer.network.tensors()
    layers = [replace(one, rate=0.0) if isinstance(one, Dropout) else one for one in trainer.network.layers]
    network = trainer.network = Network(layers, trainer.network.input_shape, rng=np.random.default_rng(0))
    for name, tensor in network.tensors().items():
        tensor[...] = before[name]
    passes = backpropagate(network, trainer.loss, x, target)
    # values[i] goes into layer i. The very last is missing from the pass if the loss includes its layer.
    values = [x, *passes.outputs[: len(layers) - 1], network.predict(x)]
    trainer.learn(Batch(x, target))
    changes = {name: tensor - before[name] for name, tensor in network.tensors().items()}
    dense = [place for place, layer in enumerate(layers) if isinstance(layer, Dense)]
    return [
        LayerTrace(
            values[place][0],
            values[place + 1][0],
            values[following][0],
            -passes.deltas[place][0],
            changes[f"{place}.weights"],
            changes.get(f"{place}.biases"),
        )
        for place, following in zip(dense, [*dense[1:], len(layers)], strict=True)
    ]
