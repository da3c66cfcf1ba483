"""Convolution: a dense layer on each patch of a picture."""

from dataclasses import dataclass

from digitry.checks import COUNT, one_of
from digitry.engine import ops
from digitry.engine.layers.base import Back, CompiledLayer, Own, Parameter, Pass, Shape, weights_and_biases
from digitry.engine.ops import Tensor, Window
from digitry.engine.settings import SIZE, Size, pair, settle
from digitry.errors import DigitryError


@dataclass(frozen=True)
class Conv(CompiledLayer):
    """The same small set of weights at every place of a picture (LeCun et al., 1989).

    Each output pixel is y = patch·W + b, where the patch is the `size` pixels around it, `dilation`
    apart. So, as in a dense layer, W's gradient is patchesᵀ·δ. The gradient of x is δ convolved with
    the kernels turned half round. `padding` is "same" (zeros around the picture keep its size) or "valid".
    """

    channels: int
    size: Size = 3
    padding: str = "same"
    dilation: Size = 1
    bias: bool = True

    def __post_init__(self) -> None:
        settle(self, channels=COUNT, size=SIZE, dilation=SIZE, padding=one_of("same", "valid"))
        if max(*self.window.reach, *self.window.gaps) >= 1024:
            raise DigitryError(f"{self}: its size must be under 1,024 pixels, with its dilation")

    @property
    def window(self) -> Window:
        bare = Window(pair(self.size), pair(self.dilation), ((0, 0), (0, 0)))
        down, across = ((reach // 2, reach - reach // 2) for reach in bare.reach)
        return Window(bare.size, bare.gaps, (down, across)) if self.padding == "same" else bare

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        if min(sides := self.window.places(shape)) < 1:
            raise DigitryError(f'{self} gets only {shape[0]}×{shape[1]} pixels; use padding="same"')
        return (*sides, self.channels)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return weights_and_biases((*pair(self.size), shape[2], self.channels), self.bias)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        window = self.window
        y = ops.convolve(x, own["weights"], window, plus=own.get("biases"))

        def backward(delta: Tensor) -> Back:
            turned = own["weights"][::-1, ::-1].swapaxes(2, 3)
            dx = ops.convolve(delta, turned, window.reversed)
            return dx, {"weights": ops.patch_outer(x, delta, window), "biases": ops.total(delta)}

        return y, backward
