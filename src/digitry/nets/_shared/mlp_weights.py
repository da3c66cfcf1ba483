"""A multilayer perceptron's layers, and its weights as scikit-learn's users read, assign and apply them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from digitry import engine
from digitry.engine import (
    Dense,
    Dropout,
    Layer,
    Network,
)
from digitry.errors import DigitryError
from digitry.nets._shared import gradient
from digitry.nets._shared.base import Floats, require
from digitry.nets._shared.blas import blas_threads
from digitry.nets._shared.layer_list import LayerList

ACTIVATIONS: dict[str, Callable[[Floats, float], Floats]] = {
    "identity": lambda sums, a: sums,
    "logistic": lambda sums, a: expit(a * sums),
    "tanh": lambda sums, a: np.tanh(a * sums),
    "relu": lambda sums, a: np.maximum(sums, 0, out=sums),
    "step": lambda sums, a: np.heaviside(sums, 1),
    "softmax": lambda sums, a: softmax(sums, axis=1),
}
"""Each of a layer's sums and a steepness, in NumPy, for answers in float64."""
_SUMS_IN_CACHE = 2**17


def activation_layers(name: str, steepness: float = 1.0) -> list[Layer]:
    """The engine's layer for one of ACTIVATIONS, or none for the identity."""
    layers = {
        "logistic": engine.Logistic(steepness),
        "tanh": engine.Tanh(steepness),
        "relu": engine.ReLU(),
        "step": engine.Step(),
        "softmax": engine.Softmax(),
    }
    return [layers[name]] if name in layers else []


class LayeredEstimator(gradient.GradientEstimator):
    """The engine holds the weights, in float32."""

    hidden_layer_sizes: Any
    activation: str
    bias: bool
    steepness: float
    dropout: float
    out_activation_: str

    @property
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, as (inputs, units). Writing into them or the list changes the network."""
        return LayerList(self._tensors("weights"), partial(self._assign, "weights"))

    @coefs_.setter
    def coefs_(self, values: Sequence[ArrayLike]) -> None:
        self._assign("weights", values)

    @property
    def intercepts_(self) -> list[Floats]:
        none = (np.broadcast_to(np.float32(0), weights.shape[1]) for weights in self._tensors("weights"))
        return LayerList(self._tensors("biases") or none, partial(self._assign, "biases"))

    @intercepts_.setter
    def intercepts_(self, values: Sequence[ArrayLike]) -> None:
        self._assign("biases", values)

    @property
    def n_layers_(self) -> int:
        return len(self.coefs_) + 1

    def _tensors(self, kind: str) -> list[Floats]:
        return [tensor for name, tensor in self.network_.tensors().items() if name.endswith(kind)]

    def _assign(self, kind: str, values: Sequence[ArrayLike | None]) -> list[Floats]:
        """As in scikit-learn, an array that is replaced stays as it was, so that it can be put back."""
        own = {name: tensor for name, tensor in self.network_.tensors().items() if name.endswith(kind)}
        changed = {
            name: np.asarray(value, np.float32)
            for (name, tensor), value in zip(own.items(), values, strict=False)
            if value is not None and value is not tensor
        }
        fits = all(new.shape == own[name].shape and np.isfinite(new).all() for name, new in changed.items())
        if len(values) != len(own) or not fits:
            shapes = [tensor.shape for tensor in own.values()]
            raise DigitryError(f"the {kind} must be finite, in arrays of the shapes {shapes}")
        if changed:
            self._move_to(self.network_.with_tensors(changed))
        return self._tensors(kind)

    def _move_to(self, network: Network) -> None:
        """Go on with another network of the same shapes, and with what the optimiser remembers."""
        old, self.network_ = self._trainer, network
        if old:
            self._trainer = engine.Trainer(network, self._loss(), old.optimizer, seed=old.seed)
            self._trainer.memory = dict(zip(network.tensors(), old.memory.values(), strict=True))
            self._trainer.steps = old.steps

    def _layers(self) -> list[Layer]:
        return self._stack(
            [*np.atleast_1d(self.hidden_layer_sizes).tolist(), self.n_outputs_], bool(self.bias)
        )

    def _stack(self, sizes: Sequence[int], bias: bool) -> list[Layer]:
        hidden = activation_layers(self.activation, self.steepness)
        hidden += [Dropout(self.dropout)] if self.dropout else []
        layers = [layer for units in sizes[:-1] for layer in (Dense(units, bias), *hidden)]
        last = activation_layers(self.out_activation_, self._output_steepness())
        return [*layers, Dense(sizes[-1], bias), *last]

    def _present_network(self) -> Network:
        """The fitted weights in the layers of today's parameters, which `set_params` may have changed."""
        old = self.network_
        dense = [layer for layer in old.layers if isinstance(layer, Dense)]
        layers = tuple(self._stack([layer.units for layer in dense], dense[0].bias))
        if layers == old.layers:
            return old
        new = Network(layers, old.input_shape, rng=np.random.default_rng(0))
        return new.with_tensors(dict(zip(new.tensors(), old.tensors().values(), strict=True)))

    def _outputs_for(self, X: ArrayLike) -> Floats:
        """Float32 rows go through the engine. All others are answered in float64, as optimisers need."""
        rows = self._rows_to_predict(X, accept_sparse=self._accepts_sparse, dtype=(np.float64, np.float32))
        if rows.dtype == np.float32 and self._present_network() is self.network_:
            return self._outputs(rows)
        layers = [(w.astype(np.float64), b) for w, b in zip(self.coefs_, self.intercepts_, strict=True)]
        step = max(_SUMS_IN_CACHE // max(len(biases) for _, biases in layers), 256)
        parts = (
            [rows]
            if rows.shape[0] <= step
            else (rows[at : at + step] for at in range(0, rows.shape[0], step))
        )
        with blas_threads(self.threads):
            return np.concatenate([self._forward(part, layers) for part in parts])

    def _forward(self, values: Any, layers: Sequence[tuple[Floats, Floats]]) -> Floats:
        for number, (weights, biases) in enumerate(layers):
            if number:
                values = ACTIVATIONS[self.activation](values, self.steepness)
            values = values @ weights
            values += biases
        last = ACTIVATIONS.get(self.out_activation_, ACTIVATIONS["identity"])  # `_answers` applies "exp".
        return last(values, self._output_steepness())

    def _output_steepness(self) -> float:
        return self.steepness

    def _check_state(self) -> None:
        super()._check_state()
        require(self.out_activation_ in (*ACTIVATIONS, "exp"), "layers")
        self._present_network()
