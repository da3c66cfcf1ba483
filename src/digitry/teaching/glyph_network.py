"""How a glyph classifier is built and taught: `train`'s options as layers, a loss and an optimiser."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digitry import engine
from digitry.checks import check, check_whole, one_of
from digitry.engine import BatchNorm, Conv, Dense, Flatten, Layer, Loss, MaxPool, Network, Optimizer
from digitry.imaging.normalise import SIZE

NETS = ("cnn", "mlp", "rosenblatt")
ACTIVATIONS = {"relu": engine.ReLU, "logistic": engine.Logistic, "tanh": engine.Tanh, "step": engine.Step}
LOSSES: dict[str, Loss] = {
    "cross-entropy": engine.CrossEntropy(smoothing=0.05),
    "mse": engine.MSE(),
    "root-mse": engine.RootMSE(),
    "arctan": engine.Arctan(),
}
OPTIMIZERS = ("muon", "adamw", "sgd")
INPUT_SHAPE = (SIZE, SIZE, 1)

_HIDDEN = {"cnn": (128,), "mlp": (300,)}
# Squared errors of probabilities have far smaller gradients than cross-entropy, which only SGD feels.
_SGD_RATES = {"cross-entropy": 0.05, "mse": 1.0, "root-mse": 0.3, "arctan": 2.0}


@dataclass(frozen=True)
class Method:
    """A network's shape and its learning rule. None leaves the choice to us."""

    net: str = "cnn"
    hidden: Sequence[int] | None = None
    """The sizes of the dense hidden layers; in a `cnn` they follow the convolutions."""
    activation: str = "relu"
    loss: str = "cross-entropy"
    optimizer: str = "muon"
    learning_rate: float | None = None
    momentum: float | None = None
    bias: bool = True
    batch_size: int = 128

    def __post_init__(self) -> None:
        check("net", self.net, one_of(*_HIDDEN))
        check("activation", self.activation, one_of(*ACTIVATIONS))
        check("loss", self.loss, one_of(*LOSSES))
        check("optimizer", self.optimizer, one_of(*OPTIMIZERS))
        check_whole("batch_size", self.batch_size, 1, 4096)
        if self.hidden is not None:
            sizes = self.hidden if np.iterable(self.hidden) else [self.hidden]
            object.__setattr__(
                self, "hidden", tuple(check_whole("hidden", size, 1, 100_000) for size in sizes)
            )
        self.rule()

    def network(self, outputs: int, rng: np.random.Generator) -> Network:
        """An untrained network that gives raw scores."""
        activation, layers = ACTIVATIONS[self.activation](), list[Layer]()
        if self.net == "cnn":
            for channels in (16, 32, 64, 96):
                layers += [Conv(channels, 3, bias=self.bias), MaxPool(2)]
                # Batch normalisation has a shift of its own, which is a bias.
                layers += [BatchNorm(), activation] if self.bias else [activation]
        layers.append(Flatten())
        for size in _HIDDEN[self.net] if self.hidden is None else self.hidden:
            layers += [Dense(size, bias=self.bias), activation]
        return Network([*layers, Dense(outputs, bias=self.bias)], INPUT_SHAPE, rng=rng)

    def rule(self, tuning: bool = False) -> Optimizer:
        """The optimiser. Unless told the rate, `tuning` takes smaller steps, to keep what has been learnt."""
        usual = _SGD_RATES[self.loss] if self.optimizer == "sgd" else 0.005
        rate = usual / (5 if tuning else 1) if self.learning_rate is None else self.learning_rate
        momentum = (0.95 if self.optimizer == "muon" else 0.9) if self.momentum is None else self.momentum
        if self.optimizer == "sgd":
            return engine.SGD(rate, momentum)
        if self.optimizer == "adamw":
            return engine.AdamW(rate, weight_decay=0.05, beta1=momentum)
        return engine.Muon(rate, weight_decay=0.05, momentum=momentum)
