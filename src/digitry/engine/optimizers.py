"""Optimisers: how a gradient changes the weights. Decay and the L2 penalty spare biases and gains."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from digitry.checks import BELOW_ONE, NOT_NEGATIVE, number
from digitry.engine.backend.gemm import product
from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, magnitude, splat, sqrt, store, where
from digitry.engine.backend.views import matrix
from digitry.engine.settings import settle

TINY = 1e-25
"""Running averages are cut to zero below this, since subnormal floats are slow."""


class Piece(NamedTuple):
    """Some rows of a parameter, as matrices."""

    values: Array
    gradient: Array
    memory: list[Array]
    decays: bool
    whole: bool
    """Whether the optimiser asked for this parameter in one piece."""


class Optimizer:
    learning_rate: float
    memories: ClassVar[int]
    """How many numbers it remembers for each weight."""

    def settings(self, step: Array, factor: Array) -> list[Array | float]:
        """The numbers that its kernels read, given the step numbers and the schedule's factors."""
        raise NotImplementedError

    def wants_whole(self, shape: tuple[int, ...], is_output: bool) -> bool:
        return False

    def plan(self, program: Program, piece: Piece, settings: Array) -> None:
        raise NotImplementedError


@kernel
def _sgd(
    count: int, weights: Floats, gradient: Floats, change: Floats, settings: Floats, decays: int
) -> None:
    rate, momentum, nesterov, l2 = settings[0], settings[1], settings[2], settings[3] * decays
    for i in range(0, count, LANES):
        w = load(weights, i)
        step = delta = -rate * (load(gradient, i) + l2 * w)
        if momentum:
            delta = step + momentum * load(change, i)
            store(change, i, where(magnitude(delta) < TINY, 0, delta), count - i)
        store(weights, i, w + (step + momentum * delta if nesterov else delta), count - i)


@dataclass(frozen=True)
class SGD(Optimizer):
    """Gradient descent with momentum: Δw = −ε·gradient + α·(previous Δw).

    With `nesterov`, the weights move as if the next Δw had been taken too. `l2` adds l2·w to the gradient.
    """

    learning_rate: float = 0.01
    momentum: float = 0.0
    nesterov: bool = False
    l2: float = 0.0
    memories = 1

    def __post_init__(self) -> None:
        settle(self, learning_rate=NOT_NEGATIVE, momentum=BELOW_ONE, l2=NOT_NEGATIVE)

    def settings(self, step: Array, factor: Array) -> list[Array | float]:
        return [self.learning_rate * factor, self.momentum, self.nesterov, self.l2]

    def plan(self, program: Program, piece: Piece, settings: Array) -> None:
        program.call(
            _sgd, piece.values.size, piece.values, piece.gradient, *piece.memory, settings, piece.decays
        )


@kernel
def _adam(
    count: int, weights: Floats, gradient: Floats, mean: Floats, square: Floats, settings: Floats, decays: int
) -> None:
    rate, epsilon, decay, l2 = settings[0], settings[1], settings[2] * decays, settings[3] * decays
    fresh_mean, fresh_square = settings[4], settings[5]
    for i in range(0, count, LANES):
        w, m, v = load(weights, i), load(mean, i), load(square, i)
        g = load(gradient, i) + l2 * w
        m, v = m + fresh_mean * (g - m), v + fresh_square * (g * g - v)
        w = w - decay * w - rate * m / (sqrt(v) + epsilon)
        store(mean, i, where(magnitude(m) < TINY, 0, m), count - i)
        store(square, i, where(v < TINY, 0, v), count - i)
        store(weights, i, where(magnitude(w) < TINY, 0, w), count - i)


@dataclass(frozen=True)
class AdamW(Optimizer):
    """Δw = −ε·m/√v, where m and v are running means of the gradient and of its square (Kingma and Ba, 2015).

    `weight_decay` shrinks weights directly (Loshchilov and Hutter, 2019); `l2` adds l2·w to the gradient.
    """

    learning_rate: float = 0.001
    weight_decay: float = 0.0
    l2: float = 0.0
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    memories = 2

    def __post_init__(self) -> None:
        settle(self, learning_rate=NOT_NEGATIVE, weight_decay=NOT_NEGATIVE, l2=NOT_NEGATIVE)
        epsilon = number("a number from 1e-20", lambda value: value >= 1e-20)
        settle(self, beta1=BELOW_ONE, beta2=BELOW_ONE, epsilon=epsilon)

    def settings(self, step: Array, factor: Array) -> list[Array | float]:
        rate = self.learning_rate * factor
        # The means start at zero, and these make up for it.
        mean_share, root_share = (
            1 - self.beta1 ** (step + 1),
            np.sqrt(1 - self.beta2 ** (step + 1)),
        )
        corrected = [rate * root_share / mean_share, self.epsilon * root_share]
        return [*corrected, rate * self.weight_decay, self.l2, 1 - self.beta1, 1 - self.beta2]

    def plan(self, program: Program, piece: Piece, settings: Array) -> None:
        program.call(
            _adam, piece.values.size, piece.values, piece.gradient, *piece.memory, settings, piece.decays
        )


@kernel
def _look_ahead(count: int, weights: Floats, gradient: Floats, mean: Floats, settings: Floats) -> None:
    """Replace the gradient by its Nesterov momentum."""
    l2, momentum = settings[3], settings[7]
    for i in range(0, count, LANES):
        g = load(gradient, i) + l2 * load(weights, i)
        m = momentum * load(mean, i) + g
        store(mean, i, where(magnitude(m) < TINY, 0, m), count - i)
        store(gradient, i, g + momentum * m, count - i)


@kernel
def _start_iteration(side: int, gram: Floats, factor: Floats) -> None:
    """Scale X so that no singular value is above 1: the norm of XᵀX bounds the square of the largest."""
    squares = 1e-40
    for i in range(side * side):
        squares += np.float64(gram[i]) ** 2
    shrink = 1 / math.sqrt(squares)
    for i in range(0, side * side, LANES):
        store(gram, i, load(gram, i) * shrink, side * side - i)
        store(factor, i, splat(0), side * side - i)
    for i in range(side):
        factor[i * side + i] = math.sqrt(shrink)


@kernel
def _quintic(side: int, gram: Floats, square: Floats) -> None:
    """Turn G² into aI + bG + cG². Multiplying X by that takes each singular value towards 1."""
    for i in range(0, side * side, LANES):
        store(square, i, 2.0315 * load(square, i) - 4.7750 * load(gram, i), side * side - i)
    for i in range(side):
        square[i * side + i] += 3.4445


@kernel
def _descend(count: int, weights: Floats, direction: Floats, settings: Floats, scale: Floats) -> None:
    decay, rate = settings[2], settings[6] * scale[0]
    for i in range(0, count, LANES):
        w = load(weights, i)
        store(weights, i, w - decay * w - rate * load(direction, i), count - i)


@dataclass(frozen=True)
class Muon(AdamW):
    """Momentum made orthogonal, so that a layer learns in all directions at once (Jordan et al., 2024).

    Newton–Schulz iterations take the momentum X to about X·(XᵀX)^−½. Steps are scaled to the size of
    AdamW's, so the same rates suit both. Biases, small layers and the output layer follow AdamW.
    """

    momentum: float = 0.95
    iterations: ClassVar[int] = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, momentum=BELOW_ONE)

    def settings(self, step: Array, factor: Array) -> list[Array | float]:
        return [*super().settings(step, factor), self.learning_rate * factor, self.momentum]

    def wants_whole(self, shape: tuple[int, ...], is_output: bool) -> bool:
        return not is_output and min(shape) >= 16 and shape[1] <= 4 * shape[0]

    def plan(self, program: Program, piece: Piece, settings: Array) -> None:
        if not piece.whole:
            return super().plan(program, piece, settings)
        weights, x, side = piece.values, matrix(piece.gradient), piece.values.shape[1]
        program.call(_look_ahead, weights.size, weights, piece.gradient, piece.memory[0], settings)
        # X is only ever multiplied from the right, so the iterations run on the small matrix XᵀX.
        gram, factor, step, spare = map(matrix, program.scratch("orthogonal", 4, side, side))
        product(program, x.T, x, gram)
        program.call(_start_iteration, side, gram.data, factor.data)
        for left in reversed(range(self.iterations)):
            product(program, gram, gram, step)
            program.call(_quintic, side, gram.data, step.data)
            product(program, factor, step, spare)
            factor, spare = spare, factor
            if left:
                product(program, gram, step, spare)
                product(program, step.T, spare, gram)
        direction = program.scratch("direction", *weights.shape)
        product(program, x, factor, matrix(direction))
        program.call(
            _descend, weights.size, weights, direction, settings, 0.2 * math.sqrt(max(weights.shape))
        )
