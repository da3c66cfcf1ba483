"""The solver "lbfgs": SciPy's quasi-Newton method takes the steps, on the engine's gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from digitry.engine import Loss, Network, backpropagate
from digitry.nets._shared.base import Floats
from digitry.nets._shared.samples import Samples, dense

_PART = 2**25  # numbers of sparse rows that are made dense at a time


def minimise(
    network: Network,
    loss: Loss,
    samples: Samples,
    alpha: float,
    after_step: Callable[[float], bool],
    **options: Any,
) -> OptimizeResult:
    """Leave `network` at the least loss found. `after_step` gets each step's, and ends the search by True."""
    rows, tensors = samples.rows, network.tensors()
    weights = np.ones(rows.shape[0], np.float32) if samples.weights is None else samples.weights
    edges = np.cumsum([tensor.size for tensor in tensors.values()])
    total, step = float(weights.sum()), max(_PART // rows.shape[1], 1)
    # The L2 penalty spares the biases.
    l2 = np.concatenate(
        [np.full(tensor.size, alpha / total * (tensor.ndim > 1)) for tensor in tensors.values()]
    )

    def move_to(flat: Floats) -> None:
        for tensor, part in zip(tensors.values(), np.split(flat, edges), strict=False):
            tensor[...] = part.reshape(tensor.shape)

    def objective(flat: Floats) -> tuple[float, Floats]:
        move_to(flat)
        slopes = l2 * flat
        value = float(np.einsum("i,i", slopes, flat)) / 2
        for start in range(0, len(weights), step):
            part = slice(start, start + step)
            shares = weights[part] * (len(weights[part]) / total)
            found = backpropagate(network, loss, dense(rows[part]), samples.targets[part], shares)
            value += found.loss
            slopes += np.concatenate([found.gradients[name] for name in tensors], axis=None)
        return value, slopes

    def record(intermediate_result: OptimizeResult) -> None:
        move_to(intermediate_result.x)
        if after_step(float(intermediate_result.fun)):
            raise StopIteration

    flat = np.concatenate(list(tensors.values()), axis=None, dtype=np.float64)
    result = minimize(objective, flat, jac=True, method="L-BFGS-B", callback=record, options=options)
    move_to(result.x)
    return result
