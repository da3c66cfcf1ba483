"""What a layer is: a frozen description with a rule forward and a rule back.

The network owns the numbers, and hands each layer its `own`. Throughout, δ is ∂loss/∂y, the error at the
layer's output. Backpropagation is each layer turning that into ∂loss/∂x, the δ of the layer before.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from digitry.engine.backend.plan import Shape as Shape
from digitry.engine.backend.simd import Array
from digitry.errors import DigitryError

Own = dict[str, Array]
Back = tuple[Any, dict[str, Any]]
"""The gradient of x, and that of each parameter by its name."""
Pass = tuple[Any, Callable[[Any], Back]]
"""y, and the function that goes back from δ."""


class Parameter(NamedTuple):
    shape: Shape
    start: float | None = None
    """The value that it starts at, or None for random weights."""
    spread: float | None = None
    """The standard deviation of random weights. Left out, it suits the activation that follows."""
    learned: bool = True
    """Whether it has a gradient. If not, the layer may write into it, as into a running mean."""


class Layer:
    """One stage of a network. Shapes are those of one sample; pictures are (height, width, channels).

    For a layer of your own, make a frozen dataclass of its settings, and write `forward` in NumPy.
    """

    kinds: ClassVar[dict[str, type["Layer"]]] = {}
    """The classes that this program has defined, which are all that a model file can name."""

    def __init_subclass__(cls) -> None:
        Layer.kinds[cls.kind()] = cls

    @classmethod
    def kind(cls) -> str:
        """Its name in a model file. Users' names are kept apart from the built-in ones."""
        return cls.__name__ if cls.__module__.startswith(f"{__package__}.") else f"own.{cls.__name__}"

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {}

    def forward(self, x: Any, own: Own, training: bool) -> Pass:
        """The batch's output y, and a function from δ to the gradients of x and of each parameter."""
        raise NotImplementedError(f"{type(self).__name__} needs a method forward(x, own, training)")

    def require_picture(self, shape: Shape) -> None:
        if len(shape) != 3:
            raise DigitryError(f"{self} takes pictures of (height, width, channels), not the shape {shape}")


class CompiledLayer(Layer):
    """A layer whose `forward` is written in `ops`. It runs once for each shape of batch, to make a plan."""


def weights_and_biases(shape: Shape, bias: bool) -> dict[str, Parameter]:
    return {"weights": Parameter(shape), **({"biases": Parameter(shape[-1:], 0.0)} if bias else {})}
