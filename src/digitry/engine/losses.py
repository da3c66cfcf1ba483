"""Losses: how wrong each sample's output is, and the gradient that starts backpropagation.

A batch's loss is the mean over its samples, each multiplied by its weight.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from digitry.checks import BELOW_ONE
from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.plan import Plan, Shape
from digitry.engine.backend.simd import (
    LANES,
    Array,
    exp,
    first_lane,
    first_lanes,
    lane_sum,
    load,
    shifted,
    splat,
    store,
    where,
)
from digitry.engine.backend.softmax import exponents
from digitry.engine.layers.activations import Logistic, Softmax
from digitry.engine.layers.base import Layer
from digitry.engine.settings import settle
from digitry.errors import DigitryError


@kernel
def _weigh(count: int, gradient: Floats, losses: Floats, weights: Floats, width: int, batch: int) -> None:
    """Weights are mostly all 1, and then the rows need not be told apart."""
    unweighted = True
    for sample in range(count // width):
        losses[sample] *= weights[sample]
        unweighted &= weights[sample] == 1
    width = count if unweighted else width
    for sample in range(count // width):
        end = (sample + 1) * width
        for i in range(sample * width, end, LANES):
            store(gradient, i, load(gradient, i) * (weights[sample] / batch), end - i)


class Loss:
    """The base of all losses. For one of your own, override `__call__`, and `targets` if they are not
    shaped like the outputs.
    """

    includes: ClassVar[Layer | None] = None
    """The activation that the loss applies itself. If a network ends with it, training passes it over."""

    def __call__(self, outputs: Array, targets: Any) -> tuple[Array, Array]:
        """Each sample's loss, and the gradient of that loss with respect to the sample's outputs."""
        raise NotImplementedError

    def targets(self, y: ArrayLike, shape: Shape) -> Array:
        """Check `y` against outputs of `shape`, and give it as a float array with a row for each sample."""
        ideal = np.asarray(y, np.float32)
        if ideal.ndim == 0 or math.prod(ideal.shape[1:]) != math.prod(shape):
            raise DigitryError(
                f"targets of shape {ideal.shape} do not match outputs of shape {shape} a sample"
            )
        return ideal.reshape(-1, *shape)

    def plan_samples(
        self, plan: Plan, outputs: Array, targets: Array, gradient: Array, losses: Array
    ) -> None:
        """Plan each sample's own loss and gradient."""

        def compute(outputs: Array, targets: Array, gradient: Array, losses: Array) -> None:
            losses[...], gradient[...] = self(outputs, targets)

        plan.python_on_parts(compute, (outputs, targets, gradient, losses))

    def plan(self, plan: Plan, outputs: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
        """Plan a buffer whose mean is the batch's loss, and the gradient of that loss."""
        losses, gradient = plan.batch(), plan.batch(*outputs.shape[1:])
        self.plan_samples(plan, outputs, targets, gradient, losses)
        plan.elementwise(_weigh, (gradient, losses, weights), outputs[0].size, plan.count)
        return losses, gradient


class CompiledLoss(Loss):
    """A loss whose rule is the kernel `rule(count, actual, ideal, gradient, losses, width, *settings)`."""

    rule: ClassVar[kernel]

    def settings(self, shape: Shape) -> tuple[Any, ...]:
        return ()

    def plan_samples(
        self, plan: Plan, outputs: Array, targets: Array, gradient: Array, losses: Array
    ) -> None:
        batches = outputs, targets, gradient, losses
        plan.elementwise(self.rule, batches, outputs[0].size, *self.settings(outputs.shape[1:]))

    def __call__(self, outputs: Array, targets: Any) -> tuple[Array, Array]:
        ideal, plan = self.targets(targets, outputs.shape[1:]), Plan(len(outputs))
        if len(ideal) != len(outputs):
            raise DigitryError(f"there are {len(outputs)} samples but {len(ideal)} targets")
        losses, gradient = plan.batch(), plan.batch(*outputs.shape[1:])
        self.plan_samples(plan, plan.filled(outputs), plan.filled(ideal), gradient, losses)
        plan.run()
        return losses, gradient


@kernel
def _squares(
    count: int, actual: Floats, ideal: Floats, gradient: Floats, losses: Floats, width: int, scale: Floats
) -> None:
    for sample in range(count // width):
        total = 0.0
        for i in range(sample * width, (sample + 1) * width):
            error = ideal[i] - actual[i]
            total += error * error
            gradient[i] = -2 * scale[0] * error
        losses[sample] = scale[0] * total


@dataclass(frozen=True)
class MSE(CompiledLoss):
    """The mean of (ideal − actual)²."""

    rule = _squares

    def settings(self, shape: Shape) -> tuple[Any, ...]:
        return (1 / math.prod(shape),)


@dataclass(frozen=True)
class SquaredError(CompiledLoss):
    """½·Σ(ideal − actual)² over a sample's outputs: the textbook's error, where δ = (ideal − actual)·f′."""

    rule = _squares

    def settings(self, shape: Shape) -> tuple[Any, ...]:
        return (0.5,)


@kernel
def _take_root(count: int, gradient: Floats, roots: Floats, width: int, squares: Floats, batch: int) -> None:
    mean = 0.0
    for sample in range(batch):
        mean += squares[sample] / batch
    root = math.sqrt(mean)
    for sample in range(count // width):
        roots[sample] = root
    for i in range(0, count, LANES):
        store(gradient, i, load(gradient, i) * (0.5 / root if root else 0.0), count - i)


@dataclass(frozen=True)
class RootMSE(MSE):
    """The square root of the whole batch's MSE."""

    def plan(self, plan: Plan, outputs: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
        (squares, gradient), roots = super().plan(plan, outputs, targets, weights), plan.batch()
        plan.barrier()
        plan.elementwise(_take_root, (gradient, roots), outputs[0].size, squares, plan.count)
        return roots, gradient

    def __call__(self, outputs: Array, targets: Any) -> tuple[Array, Array]:
        """Samples have no loss of their own here: each gets the batch's."""
        squares, gradient = super().__call__(outputs, targets)
        root = np.sqrt(squares.mean())
        return np.full_like(squares, root), gradient * (0.5 / root if root else 0)


@kernel
def _arctan(count: int, actual: Floats, ideal: Floats, gradient: Floats, losses: Floats, width: int) -> None:
    for sample in range(count // width):
        total = 0.0
        for i in range(sample * width, (sample + 1) * width):
            error = ideal[i] - actual[i]
            angle = math.atan(error)
            total += angle * angle
            gradient[i] = -2 * angle / (1 + error * error) / width
        losses[sample] = total / width


@dataclass(frozen=True)
class Arctan(CompiledLoss):
    """The mean of arctan²(ideal − actual). It is bounded, so outliers weigh little."""

    rule = _arctan


@kernel
def _cross_entropy(
    count: int, scores: Floats, ideal: Floats, gradient: Floats, losses: Floats, width: int, classes: int
) -> None:
    share = classes / width
    for sample in range(count // width):
        total = 0.0
        for row in range(sample * width, (sample + 1) * width, classes):
            top, odds = exponents(shifted(scores, row), classes)
            mass, below_top = splat(0), splat(0)
            for i in range(row, row + classes, LANES):
                inside = first_lanes(row + classes - i)
                mass = mass + where(inside, load(ideal, i), 0)
                below_top = below_top + where(inside, load(ideal, i) * (top - load(scores, i)), 0)
            mass = lane_sum(mass)
            for i in range(row, row + classes, LANES):
                softmax = exp(load(scores, i) - top) / odds
                store(gradient, i, (softmax * mass - load(ideal, i)) * share, row + classes - i)
            total += first_lane(lane_sum(below_top)) + first_lane(mass) * math.log(first_lane(odds))
        losses[sample] = total * share


@dataclass(frozen=True)
class CrossEntropy(CompiledLoss):
    """−Σ ideal·log softmax(scores) along the last axis, whose gradient is softmax − ideal.

    Targets are class numbers, or rows of probabilities. `smoothing` spreads that share of each
    target evenly over the classes.
    """

    smoothing: float = 0.0
    rule, includes = _cross_entropy, Softmax()

    def __post_init__(self) -> None:
        settle(self, smoothing=BELOW_ONE)

    def settings(self, shape: Shape) -> tuple[Any, ...]:
        return (shape[-1],)

    def targets(self, y: ArrayLike, shape: Shape) -> Array:
        given, classes = np.asarray(y), shape[-1]
        if given.dtype.kind in "iu" and given.ndim == len(shape):
            if given.size and not 0 <= given.min() <= given.max() < classes:
                raise DigitryError(f"class numbers must be from 0 to {classes - 1} for {classes} outputs")
            given = given[..., None] == np.arange(classes)
        ideal = super().targets(given, shape)
        return ideal * (1 - self.smoothing) + self.smoothing / classes if self.smoothing else ideal


@kernel
def _binary_cross_entropy(
    count: int, scores: Floats, ideal: Floats, gradient: Floats, losses: Floats, width: int
) -> None:
    for sample in range(count // width):
        total = 0.0
        for i in range(sample * width, (sample + 1) * width):
            total += max(scores[i], 0) - scores[i] * ideal[i] + math.log1p(math.exp(-abs(scores[i])))
        losses[sample] = total
    for i in range(0, count, LANES):
        store(gradient, i, 1 / (1 + exp(0 - load(scores, i))) - load(ideal, i), count - i)


@dataclass(frozen=True)
class BinaryCrossEntropy(CompiledLoss):
    """−Σ [ideal·log p + (1 − ideal)·log(1 − p)] over a sample's outputs, each with p = logistic(score)."""

    rule, includes = _binary_cross_entropy, Logistic()
