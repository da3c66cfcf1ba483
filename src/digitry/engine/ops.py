"""The operations in which the built-in layers state their mathematics.

Each docstring gives the NumPy that the operation stands for, where a `Tensor` is a batch with its samples
along the first axis. Nothing is computed here and now: the backend plans compiled calls, once for each shape
of batch, and decides about threads, tiles and fusion.
"""

from collections.abc import Callable
from typing import Any

from digitry.engine.backend import convolution, elementwise, linear, pooling, sequences
from digitry.engine.backend import softmax as along_rows
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.pooling import Unpooled, Winners
from digitry.engine.backend.sequences import Strided, view_of
from digitry.engine.backend.simd import Array
from digitry.engine.backend.simd import exp as exp
from digitry.engine.backend.simd import sqrt as sqrt
from digitry.engine.backend.simd import where as where
from digitry.engine.backend.sliding import Window as Window
from digitry.engine.backend.tensor import Finish, Gradient, Row
from digitry.engine.backend.tensor import Tensor as Tensor

# Number by number


def each(formula: Callable[..., Any], *operands: Tensor | Row | Array | float) -> Any:
    """`formula(*operands)`, broadcast. It may use + − * /, < and >, `exp`, `sqrt` and `where`.

    Operands are tensors of one shape, rows with a number for each channel, and plain numbers.
    """
    return elementwise.each(formula, *operands)


def maximum(x: Tensor, floor: float) -> Tensor:
    """`np.maximum(x, floor)`"""
    return elementwise.finished(x, Finish(floor)) or each(lambda x, low: where(x < low, low, x), x, floor)


def add(a: Tensor, b: Tensor) -> Tensor:
    """`a + b`"""
    return elementwise.finished(b, Finish(also=a.value)) or each(lambda a, b: a + b, a, b)


def kept(x: Tensor) -> Tensor:
    """x itself, stored. A tensor that is used twice without this may be computed twice."""
    return Tensor.of(x.plan, x.value)


def random_mask(like: Tensor, rate: float) -> Tensor:
    """`rng.random(like.shape) >= rate`, drawn anew in each step."""
    return elementwise.random_mask(like.plan, like.shape, rate)


# Along the last axis


def matmul(x: Tensor, weights: Array, plus: Tensor | Array | None = None) -> Tensor:
    """`x @ weights + plus`"""
    return linear.matmul(x, weights, plus)


def softmax(x: Tensor) -> Tensor:
    """`exp(x) / exp(x).sum(-1, keepdims=True)`"""
    inputs, y = x.value, x.plan.batch(*x.shape)
    x.plan.elementwise(along_rows.softmax, (inputs, y), x.shape[-1])
    return Tensor.of(x.plan, y)


def dot(a: Tensor, b: Tensor) -> Tensor:
    """`(a * b).sum(-1, keepdims=True)`, broadcast to their shape."""
    out = a.plan.batch(*a.shape)
    a.plan.elementwise(along_rows.dot, (a.value, b.value, out), a.shape[-1])
    return Tensor.of(a.plan, out)


# Over the whole batch, with all axes but the last as its rows


def rows(x: Tensor) -> int:
    """`x.size // x.shape[-1]`"""
    return int(x.value.size // x.shape[-1])


def outer(x: Tensor, delta: Tensor) -> Gradient:
    """`x.T @ delta`, as the gradient of a parameter."""
    return linear.outer(x, delta)


def total(delta: Tensor) -> Gradient:
    """`delta.sum(0)`, as the gradient of a parameter."""
    return linear.total(delta.pooled if isinstance(delta, Unpooled) else delta)


def sums(a: Tensor, b: Tensor) -> tuple[Row, Row]:
    """`a.sum(0), (a * b).sum(0)`"""
    return elementwise.sums(a, b)


def assign(parameter: Array, row: Row) -> None:
    """`parameter[:] = row`, in each step."""
    elementwise.assign(parameter, row)


# On pictures


def convolve(x: Tensor, kernels: Array, window: Window, plus: Array | None = None) -> Tensor:
    """`patches(x) @ kernels + plus`, with a patch for each place of the window."""
    return convolution.convolve(x, kernels, window, plus)


def patch_outer(x: Tensor, delta: Tensor, window: Window) -> Gradient:
    """`patches(x).T @ delta`, as the gradient of a parameter."""
    return convolution.kernel_gradient(x, delta, window)


def window_max(x: Tensor, size: tuple[int, int]) -> tuple[Tensor, Winners]:
    """`windows(x).max(), windows(x).argmax()` for each channel, in windows that lie side by side."""
    return pooling.window_max(x, size)


def to_winners(delta: Tensor, winners: Winners) -> Tensor:
    """Pictures of zeros, with each window's δ at the pixel that won."""
    return Unpooled(delta, winners)


def window_mean(x: Tensor, size: tuple[int, int]) -> Tensor:
    """`windows(x).mean()` for each channel."""
    return pooling.window_mean(x, size)


def share_out(delta: Tensor, size: tuple[int, int], shape: Shape) -> Tensor:
    """Pictures of `shape`, with each window's δ shared equally among its pixels."""
    return Unpooled(delta, Winners(None, size, shape))


# Moving numbers about


def reshape(x: Tensor, shape: Shape) -> Tensor:
    """`x.reshape(len(x), *shape)`"""
    return Tensor.of(x.plan, x.value.reshape(-1, *shape))


def swap_sides(x: Tensor) -> Tensor:
    """`x.swapaxes(1, 2)`"""
    return Strided(x.plan, x.value.swapaxes(1, 2), 2)


# On sequences of (steps, features)


def scan(rule: Callable[..., Tensor], *inputs: Tensor, backwards: bool = False) -> Tensor:
    """`state[t] = rule(state[t - 1], *inputs[t])` from a state of zeros, or `backwards` from the last step.

    The rule may only chain `matmul` and `each`.
    """
    return sequences.scan(rule, inputs, backwards)


def previous(x: Tensor) -> Tensor:
    """`x[:, t - 1]` at each step t, and zeros at the first."""
    return sequences.after_zeros(x.plan, view_of(x)[:, :-1], x.shape[0])


def last(x: Tensor) -> Tensor:
    """`x[:, -1]`"""
    return Strided(x.plan, view_of(x)[:, -1])


def at_last(x: Tensor, steps: int) -> Tensor:
    """Sequences of zeros, with x at the last step."""
    return sequences.after_zeros(x.plan, view_of(x)[:, None], steps)
