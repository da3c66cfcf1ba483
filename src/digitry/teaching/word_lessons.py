"""What the detector learns from: photos of sheets, a target for each cell, and the loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine import Batch, Loss
from digitry.reading import survey
from digitry.reading.survey import AXIS, CELL, DIGIT, HEIGHT, INSET, OFFSET, OUTPUTS, WORD
from digitry.synth.pages.photos import Photo

TALLEST, FAR_TOO_TALL = 25.0, 32.0
"""Words up to the first height are to be found. From the second on they are left to a smaller copy."""
CORE, RIM = 0.3, 0.42
"""Cells within the first distance of a middle line, in heights, are on it. Up to the second they may be."""
FALSE_ALARM = 2.0
"""The weight of a cell that is far from any word."""


@dataclass(frozen=True)
class WordLoss(Loss):
    """Cross-entropy for the two logits and Huber's loss for the measures, each with a weight for each cell.

    A target has the ideal outputs first and their weights second.
    """

    knee: float = 0.3

    def targets(self, y: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
        return np.asarray(y, np.float32)

    def __call__(self, outputs: np.ndarray, targets: Any) -> tuple[np.ndarray, np.ndarray]:
        ideal, weights = targets[:, 0], targets[:, 1]
        error = outputs - ideal
        gradient = (error / self.knee).clip(-1, 1)
        losses = gradient * (error - gradient * (self.knee / 2))
        for logit in (WORD, DIGIT):
            scores, truth = outputs[..., logit].clip(-30, 30), ideal[..., logit].copy()
            odds = np.exp(scores)
            gradient[..., logit], losses[..., logit] = (
                odds / (1 + odds) - truth,
                np.log1p(odds) - truth * scores,
            )
        scale = 10 / outputs[0, ..., 0].size
        return scale * np.einsum("nyxc,nyxc->n", losses, weights), scale * gradient * weights


def cell_targets(photo: Photo) -> np.ndarray:
    """(2, rows, columns, OUTPUTS): what the detector should say of each cell, and how much that matters."""
    target = np.zeros((2, *photo.owners.shape, OUTPUTS), np.float32)
    target[1, ..., WORD] = FALSE_ALARM
    rows, columns = np.nonzero(photo.owners >= 0)
    # As complex numbers, a division by the direction gives the distances along and across a word.
    start, end, top, bottom = (photo.corners @ (1, 1j))[photo.owners[rows, columns]].T
    length = abs(end - start) + 1e-6
    heading = (end - start + 1e-6) / length
    height = abs(((bottom - top) / heading).imag) + 1e-3
    place = ((columns + 0.5) + 1j * (rows + 0.5)) * CELL
    inset = np.minimum(INSET * height, length / 2)
    along = ((place - start) / heading).real.clip(inset, length - inset)
    offset = start + along * heading - place
    on, near = abs(offset) < np.maximum(CORE * height, 2.4), abs(offset) < np.maximum(RIM * height, 3.2)
    sized, digit = height < TALLEST, photo.digits[rows, columns]

    ideal, weights = np.zeros((2, len(rows), OUTPUTS), np.float32)
    ideal[:, WORD], ideal[:, DIGIT], ideal[:, HEIGHT] = on, digit, np.log2(height / survey.USUAL_HEIGHT)
    for pair, value in ((OFFSET, offset / CELL), (AXIS, heading**2)):
        ideal[:, pair] = np.column_stack([value.real, value.imag])
    ideal[~sized, WORD] = 0
    # A lone digit has few cells, and is as much a number as a long one.
    worth = (1 + digit * (0.3 + 2.2 * (length < 1.3 * height))) * np.where(height < 6, 0.25, 1)
    weights[:] = (worth * near * sized)[:, None] * np.array([0, 1.6, 0.3, 0.3, 0.6, 0.25, 0.45])
    weights[:, DIGIT] *= np.where(heading.real > 0.6, 1, 0.25) * (height > 5) / np.maximum(worth, 1)
    weights[:, WORD] = np.where(near & (height < FAR_TOO_TALL), worth * (on & sized), 1)
    target[0, rows, columns], target[1, rows, columns] = ideal, weights
    return target


def batches(photos: Iterator[Photo], size: int) -> Iterator[Batch]:
    while True:
        taken = [next(photos) for _ in range(size)]
        x = np.stack([survey.folded(survey.levelled(photo.grey)) for photo in taken])
        yield Batch(x, np.stack([cell_targets(photo) for photo in taken]))
