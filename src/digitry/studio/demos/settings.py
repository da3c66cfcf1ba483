"""What a request may ask of the Explore view's networks."""

from typing import Annotated, Literal

from pydantic import Field

from digitry.studio import limits
from digitry.studio.settings import Seed, Strict

Weight = Annotated[float, Field(ge=-1e6, le=1e6)]
Coordinate = Annotated[float, Field(ge=-1, le=1)]
Bit = Literal[0, 1]
MEMORY_SHAPE = (24, 20)


class NeuronSettings(Strict):
    weights: list[Weight] = Field(min_length=1, max_length=6)
    inputs: list[Bit] = Field(min_length=1, max_length=6)
    threshold: Weight
    activation: Literal["step", "logistic", "tanh"] = "step"
    a: float = Field(1, ge=0.01, le=100)


class Layer(Strict):
    weights: list[list[Weight]]
    biases: list[Weight]


class PointSettings(Strict):
    """With no hidden layer, the network is a perceptron."""

    points: list[tuple[Coordinate, Coordinate, Bit]] = Field(min_length=1, max_length=limits.POINTS)
    hidden: list[Annotated[int, Field(ge=1, le=8)]] = Field([], max_length=3)
    activation: Literal["logistic", "tanh", "relu"] = "tanh"
    rate: float = Field(0.1, gt=0, le=10)
    seed: Seed = 0
    layers: list[Layer] | None = None
    """The weights to go on from. None starts from random ones."""
    epochs: int = Field(0, ge=0, le=50)
    step: int | None = Field(None, ge=0)
    """The number of the one point to learn, in place of epochs."""


class MemorySettings(Strict):
    cue: list[Bit | None] | None = Field(None, max_length=MEMORY_SHAPE[0] * MEMORY_SHAPE[1])
    """A pixel that is None is unknown."""
    rule: Literal["hebb", "storkey", "projection", "modern"] = "projection"
    stored: int = Field(10, ge=1, le=10)


class MapSettings(Strict):
    size: int = Field(10, ge=3, le=16)
    seed: Seed = 0


class AgentSettings(Strict):
    seed: Seed = 0
    """Also names the agent: the same seed goes on with the same one, while the studio remembers it."""
    steps: int = Field(0, ge=0, le=5000)
