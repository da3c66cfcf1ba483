"""Small networks that learn points in the plane. The page holds the weights."""

from collections.abc import Callable
from typing import Any

import numpy as np

from digitry.engine import Dense, SquaredError, backpropagate
from digitry.errors import DigitryError
from digitry.nets import MLPClassifier, Neuron
from digitry.studio.demos.settings import Layer, PointSettings
from digitry.studio.pixels import raster

GRID = 48
SLOPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": lambda output: 1 - output**2,
    "logistic": lambda output: output * (1 - output),
    "relu": lambda output: (output > 0) * 1.0,
}
"""Each activation's f′, from its output."""


def points(settings: PointSettings) -> dict[str, Any]:
    """Learn for some epochs, or take one step on one point, and describe the network as it then is."""
    table = np.array(settings.points, np.float32)
    x, y = table[:, :2], table[:, 2].astype(int)
    learner = (_Perceptron if not settings.hidden else _Rumelhart)(settings)
    step = None
    if settings.step is not None:
        number = settings.step % len(x)
        step = {"point": number, "before": learner.layers(), "layers": learner.step(x[number], y[number])}
    elif settings.epochs:
        learner.learn(x, y, settings.epochs)
    sides = (np.arange(GRID) + 0.5) / GRID * 2 - 1
    grid = np.stack(np.meshgrid(sides, -sides), axis=-1).reshape(-1, 2)
    outputs = learner.outputs(np.concatenate([x, grid], dtype=np.float32))
    answers = outputs[-1][: len(x), 0]
    return {
        "layers": learner.layers(),
        "loss": float(np.mean((y - answers) ** 2) / 2),
        "right": int(np.sum((answers >= 0.5) == y)),
        "maps": [raster(layer[len(x) :].T.reshape(-1, GRID, GRID)) for layer in outputs],
        "step": step,
    }


class _Perceptron:
    def __init__(self, settings: PointSettings) -> None:
        rng = np.random.default_rng(settings.seed)
        (layer,) = _checked(settings, [(2, 1)]) or [
            Layer(weights=rng.uniform(-1, 1, (2, 1)).tolist(), biases=[0])
        ]
        self.neuron = Neuron(
            np.ravel(layer.weights), -layer.biases[0], learning_rate=settings.rate, random_state=settings.seed
        )

    def learn(self, x: np.ndarray, y: np.ndarray, epochs: int) -> None:
        for _ in range(epochs):
            self.neuron.partial_fit(x, y, classes=[0, 1])

    def step(self, x: np.ndarray, y: int) -> list[dict[str, Any]]:
        excess, output = self.neuron.decision_function([x]), self.neuron.output([x])
        weights, threshold = self.neuron.weights_, self.neuron.threshold_
        self.neuron.partial_fit([x], [y], classes=[0, 1])
        numbers = {
            "inputs": x,
            "sums": excess,
            "outputs": output,
            "deltas": y - output,
            "weight_changes": (self.neuron.weights_ - weights)[:, None],
            "bias_changes": np.array([threshold - self.neuron.threshold_]),
        }
        return [_listed("step", numbers)]

    def layers(self) -> list[dict[str, Any]]:
        return [{"weights": self.neuron.weights_[:, None].tolist(), "biases": [-self.neuron.threshold_]}]

    def outputs(self, x: np.ndarray) -> list[np.ndarray]:
        return [self.neuron.output(x)[:, None]]


class _Rumelhart:
    def __init__(self, settings: PointSettings) -> None:
        self.activation = settings.activation
        self.model = MLPClassifier.textbook(
            tuple(settings.hidden),
            settings.rate,
            momentum=0,
            activation=settings.activation,
            output="auto",
            random_state=settings.seed,
            threads=1,
        )
        self.model.partial_fit([[0, 0]], [0], classes=[0, 1])  # Builds the layers.
        if layers := _checked(settings, [weights.shape for weights in self.model.coefs_]):
            self.model.coefs_ = [layer.weights for layer in layers]
            self.model.intercepts_ = [layer.biases for layer in layers]

    def learn(self, x: np.ndarray, y: np.ndarray, epochs: int) -> None:
        for _ in range(epochs):
            self.model.partial_fit(x, y)

    def step(self, x: np.ndarray, y: int) -> list[dict[str, Any]]:
        trace = self.model.trace(x, y)
        self.model.partial_fit([x], [y])
        names = [*[self.activation] * (len(trace) - 1), self.model.out_activation_]
        return [
            _listed(name, vars(layer) | {"slopes": SLOPES[name](layer.outputs)})
            for name, layer in zip(names, trace, strict=True)
        ]

    def layers(self) -> list[dict[str, Any]]:
        pairs = zip(self.model.coefs_, self.model.intercepts_, strict=True)
        return [{"weights": weights.tolist(), "biases": biases.tolist()} for weights, biases in pairs]

    def outputs(self, x: np.ndarray) -> list[np.ndarray]:
        """Each layer's outputs from 0 to 1, where a hidden neuron at rest has ½."""
        network = self.model.network_
        every = backpropagate(network, SquaredError(), x, np.zeros((len(x), 1))).outputs
        *hidden, last = (every[n + 1] for n, layer in enumerate(network.layers) if isinstance(layer, Dense))
        return [*(layer if self.activation == "logistic" else (layer + 1) / 2 for layer in hidden), last]


def _listed(activation: str, numbers: dict[str, np.ndarray]) -> dict[str, Any]:
    return {"activation": activation} | {name: values.tolist() for name, values in numbers.items()}


def _checked(settings: PointSettings, shapes: list[tuple[int, ...]]) -> list[Layer] | None:
    if settings.layers is not None:
        given = [([len(row) for row in layer.weights], len(layer.biases)) for layer in settings.layers]
        if given != [([units] * inputs, units) for inputs, units in shapes]:
            raise DigitryError(f"layers: this network needs weights of the shapes {shapes}")
    return settings.layers
