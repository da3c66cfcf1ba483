"""Connectionist temporal classification: learning a text with no word of where its characters stand."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine.backend.kernels import Doubles, Floats, Ints, kernel
from digitry.engine.backend.plan import Plan, Shape
from digitry.engine.backend.simd import Array, shifted
from digitry.engine.backend.softmax import softmax_row
from digitry.engine.layers.activations import Softmax
from digitry.engine.losses import CompiledLoss
from digitry.errors import DigitryError


@kernel
def _ctc(
    scores: Floats,
    text: Floats,
    gradient: Floats,
    loss: Floats,
    frames: int,
    classes: int,
    path: Ints,
    alpha: Doubles,
    beta: Doubles,
) -> None:
    """One sample. `path` is its text with blanks around each character; α and β are rescaled as they go."""
    states, path[0] = 1, 0
    while states // 2 <= frames and text[states // 2] > 0:
        path[states], path[states + 1] = min(np.int32(text[states // 2]), classes - 1), 0
        states += 2

    log_likelihood = 0.0
    for t in range(frames):
        p, now = shifted(gradient, t * classes), shifted(alpha, t * states)
        softmax_row(shifted(scores, t * classes), p, classes)
        total = 0.0
        for s in range(states):
            ways = 1.0 if s < 2 else 0.0
            if t:
                ways = now[s - states] + (now[s - states - 1] if s else 0.0)
                if s > 1 and path[s] != path[s - 2]:
                    ways += now[s - states - 2]
            now[s] = ways * p[path[s]] if t < frames - 1 or s >= states - 2 else 0.0
            total += now[s]
        if total == 0:  # the text does not fit in the frames, so it teaches nothing
            loss[0] = 0
            for i in range(frames * classes):
                gradient[i] = 0
            return
        log_likelihood += math.log(total)
        for s in range(states):
            now[s] /= total
    loss[0] = -log_likelihood

    for s in range(states):
        beta[s] = 1.0 if s >= states - 2 else 0.0
    for t in range(frames - 1, -1, -1):
        p, now = shifted(gradient, t * classes), shifted(alpha, t * states)
        total, scale = 1e-300, 1e-300
        for s in range(states):
            now[s] *= beta[s]
            beta[s] *= p[path[s]]
            total, scale = total + now[s], scale + beta[s]
        for s in range(states):
            p[path[s]] -= now[s] / total
            ways = beta[s] + (beta[s + 1] if s + 1 < states else 0.0)
            if s + 2 < states and path[s] != path[s + 2]:
                ways += beta[s + 2]
            beta[s] = ways / scale


@dataclass(frozen=True)
class CTC(CompiledLoss):
    """−log of the total probability of every way to spell the text across the frames (Graves et al., 2006).

    Outputs are scores, one row a frame, in which class 0 is the blank. A way of spelling gives the
    text when its repeats are merged and its blanks dropped. The gradient at a frame is its softmax
    minus each class's share of those ways. Targets are rows of class numbers, padded with −1.
    """

    includes = Softmax()

    def targets(self, y: ArrayLike, shape: Shape) -> Array:
        given, frames = np.asarray(y), math.prod(shape[:-1])
        characters = given > 0
        valid = given.ndim == 2 and ((given == -1) | (characters & (given < shape[-1]))).all()
        if not valid or (characters[:, 1:] > characters[:, :-1]).any():
            raise DigitryError(
                f"CTC targets must be rows of classes from 1 to {shape[-1] - 1}, padded with -1"
            )
        texts = np.full((len(given), frames + 1), -1, np.float32)
        texts[:, : given.shape[1]] = given[:, : frames + 1]
        return texts

    def plan_samples(
        self, plan: Plan, outputs: Array, targets: Array, gradient: Array, losses: Array
    ) -> None:
        frames, classes = math.prod(outputs.shape[1:-1]), outputs.shape[-1]
        states = 2 * frames + 3
        room = (states, np.int32), (frames * states, np.float64), (states, np.float64)
        plan.each_sample(_ctc, (outputs, targets, gradient, losses), frames, classes, room=room)
