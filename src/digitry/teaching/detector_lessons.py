"""What the detector learns from: photos of sheets, a target for each cell, and the loss."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from digitry.engine import Batch, Loss
from digitry.reading import detector_io
from digitry.reading.detector_io import (
    AXIS,
    CELL,
    DIGIT,
    DISPLAY,
    HAND,
    HEADING,
    HEIGHT,
    INSET,
    OFFSET,
    OUTPUTS,
    RULES,
    WORD,
)
from digitry.synth.effects import between
from digitry.synth.pages.photos import Photo
from digitry.synth.pages.sheet import Style

TALLEST, FAR_TOO_TALL = 25.0, 32.0
"""Words up to the first height are to be found. From the second on they are left to a smaller copy."""
CORE, RIM = 0.3, 0.42
"""Cells within the first distance of a middle line, in heights, are on it. Up to the second they may be."""
FALSE_ALARM = 2.0
"""The weight of a cell that is far from any word."""
PANED = 0.3
_LOGITS = [WORD, DIGIT, HAND, DISPLAY, RULES.start, RULES.start + 1]
_WEIGHTS = np.array([0, 1.6, 0.3, 0.3, 0.6, 0.25, 0.45, 0.5, 0.5, 0.15, 0.15, 0, 0], np.float32)
"""Of each output at a cell of a word."""
_RULE_WEIGHT = 0.5


@dataclass(frozen=True)
class WordLoss(Loss):
    """Cross-entropy for the logits and Huber's loss for the measures, each with a weight for each cell.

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
        scores, truth = outputs[..., _LOGITS].clip(-30, 30), ideal[..., _LOGITS]
        odds = np.exp(scores)
        gradient[..., _LOGITS], losses[..., _LOGITS] = (
            odds / (1 + odds) - truth,
            np.log1p(odds) - truth * scores,
        )
        heading = ideal[..., HEADING]
        against = np.exp(-np.einsum("...c,...c->...", outputs[..., HEADING], heading).clip(-30, 30))[
            ..., None
        ]
        gradient[..., HEADING], losses[..., HEADING] = (
            -heading * (against / (1 + against)),
            np.log1p(against) / 2,
        )
        scale = 10 / outputs[0, ..., 0].size
        return scale * np.einsum("nyxc,nyxc->n", losses, weights), scale * gradient * weights


def cell_targets(photo: Photo) -> np.ndarray:
    """(2, rows, columns, OUTPUTS): what the detector should say of each cell, and how much that matters."""
    target = np.zeros((2, *photo.owners.shape, OUTPUTS), np.float32)
    target[1, ..., WORD] = FALSE_ALARM
    rows, columns = np.nonzero(photo.owners >= 0)
    # As complex numbers, a division by the direction gives the distances along and across a word.
    owners = photo.owners[rows, columns]
    start, end, top, bottom = (photo.corners @ (1, 1j))[owners].T
    length = abs(end - start) + 1e-6
    heading = (end - start + 1e-6) / length
    height = abs(((bottom - top) / heading).imag) + 1e-3
    place = ((columns + 0.5) + 1j * (rows + 0.5)) * CELL
    inset = np.minimum(INSET * height, length / 2)
    along = ((place - start) / heading).real.clip(inset, length - inset)
    offset = start + along * heading - place
    on, near = abs(offset) < np.maximum(CORE * height, 2.4), abs(offset) < np.maximum(RIM * height, 3.2)
    sized, (digit, style) = height < TALLEST, np.array([word[4:6] for word in photo.words])[owners].T

    ideal, weights = np.zeros((2, len(rows), OUTPUTS), np.float32)
    ideal[:, WORD], ideal[:, DIGIT], ideal[:, HEIGHT] = on, digit, np.log2(height / detector_io.USUAL_HEIGHT)
    for pair, value in ((OFFSET, offset / CELL), (AXIS, heading**2), (HEADING, heading)):
        ideal[:, pair] = np.column_stack([value.real, value.imag])
    ideal[:, HAND], ideal[:, DISPLAY] = style == Style.HAND, style == Style.DISPLAY
    ideal[~sized, WORD] = 0
    # A lone digit has few cells, and is as much a number as a long one.
    worth = (1 + digit * (0.3 + 2.2 * (length < 1.3 * height))) * np.where(height < 6, 0.25, 1)
    weights[:] = (worth * near * sized)[:, None] * _WEIGHTS
    weights[:, DIGIT] *= np.where(heading.real > 0.6, 1, 0.5) * (height > 5) / np.maximum(worth, 1)
    weights[:, WORD] = np.where(near & (height < FAR_TOO_TALL), worth * (on & sized), 1)
    target[0, rows, columns], target[1, rows, columns] = ideal, weights
    target[0, ..., RULES], target[1, ..., RULES] = _rule_targets(photo), _RULE_WEIGHT
    return target


def _rule_targets(photo: Photo) -> np.ndarray:
    """(rows, columns, 2). A rule between two cells is shared by them, so its place is known within a cell."""
    maps = np.zeros((2, *photo.owners.shape), np.uint8)
    steps = abs(photo.rules[:, 1] - photo.rules[:, 0])
    points = ((photo.rules / CELL - 0.5) * 16).round().astype(np.int32)
    for upright, own in enumerate(maps):
        cv2.polylines(
            own, list(points[(steps[:, 1] > steps[:, 0]) == upright]), False, 255, 1, cv2.LINE_AA, 4
        )
    return np.moveaxis(maps, 0, 2) * np.float32(1 / 255)


def batches(photos: Iterator[Photo], size: int, rng: Generator) -> Iterator[Batch]:
    while True:
        x, y = zip(*(_lesson(next(photos), rng) for _ in range(size)), strict=True)
        yield Batch(np.stack(x), np.stack(y))


def _lesson(photo: Photo, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The smallest copies of a picture are mostly edge, so some photos are cut into separate panes."""
    target = cell_targets(photo)
    if rng.random() > PANED:
        return detector_io.folded(detector_io.levelled(photo.grey)), target
    level, kept = np.zeros(photo.grey.shape, np.float32), np.zeros(photo.owners.shape, bool)
    for rows, columns in itertools.product(_panes(len(kept), rng), _panes(len(kept.T), rng)):
        pane = tuple(slice(own.start * CELL, own.stop * CELL) for own in (rows, columns))
        level[pane], kept[rows, columns] = detector_io.levelled(photo.grey[pane]), True
    target[1] *= kept[..., None]
    return detector_io.folded(level), target


def _panes(cells: int, rng: Generator) -> list[slice]:
    panes, start = [], 0
    while cells - start > 4:
        panes.append(slice(start, min(start + int(between(rng, 7, 24)), cells)))
        start = panes[-1].stop + 5
    return panes
