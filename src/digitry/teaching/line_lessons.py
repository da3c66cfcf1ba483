"""What the line network learns from: batches of views of one width, their targets, and the loss."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine import CTC, Batch, Loss
from digitry.imaging.lines import BREAK, HEIGHT, LETTERS, STRIDE, TURN, UNREAD, Levelling, padded_width
from digitry.reading.frames import DIGITS, GAIN, TRAITS, Layout
from digitry.synth.camera import Line

# The columns of a target, which has a row for each frame. Classes count from 1, and 0 stands for none.
TEXT, CENTRE, MEASURED, MIDDLE, TALL, WHEEL, ROLL, ON_WHEEL, SPOILT = range(9)
USUAL_WIDTH = 84
WHEELS_WEIGHT = 10
"""Few digits are on wheels, so their rolls count this much more. Otherwise every roll is drawn towards 0."""


@dataclass(frozen=True)
class LineLoss(Loss):
    """CTC on the text, plus smaller terms for what a generated line also knows about itself.

    Cross-entropy at the centre of each character gets CTC past its first plateau, and makes it speak where
    that stands. The band of the digits and the roll of each wheel have Huber's loss, and the traits
    cross-entropy.
    """

    layout: Layout
    centre: float = 0.05
    band: float = 0.05
    roll: float = 0.05
    trait: float = 0.1

    def targets(self, y: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
        return np.asarray(y, np.float32)

    def __call__(self, outputs: np.ndarray, targets: Any) -> tuple[np.ndarray, np.ndarray]:
        classes, frames = self.layout.classes, outputs[:, 0]
        gradient = np.zeros_like(frames)
        losses, by_score = CTC()(outputs[..., :classes], targets[..., TEXT].astype(int))
        gradient[..., :classes] = by_score[:, 0]

        line, frame = np.nonzero(targets[..., CENTRE])
        named = np.arange(len(line)), targets[line, frame, CENTRE].astype(int)
        chances = self.layout.chances(frames[line, frame])
        losses = losses - self.centre * np.bincount(line, np.log(chances[named] + 1e-30), len(losses))
        chances[named] -= 1
        gradient[line, frame, :classes] += self.centre * chances

        def regress(
            places: tuple[np.ndarray, np.ndarray], channel: Any, ideal: np.ndarray, weight: Any
        ) -> None:
            error = frames[*places, channel] - ideal
            slope = error.clip(-1, 1)
            gradient[*places, channel] += weight * slope
            losses[:] += np.bincount(places[0], weight * slope * (error - slope / 2), len(losses))

        line, frame = np.nonzero(targets[..., MEASURED])
        regress((line, frame), classes, targets[line, frame, MIDDLE], self.band)
        regress((line, frame), classes + 1, targets[line, frame, TALL], self.band)
        if self.layout.has_traits:
            truth, chances = targets[line, frame, ON_WHEEL:], self.layout.traits(frames[line, frame])
            gradient[line, frame, -len(TRAITS) :] = self.trait * (chances - truth)
            surprise = -np.log(abs(1 - truth - chances) + 1e-30).sum(axis=1)
            losses += self.trait * np.bincount(line, surprise, len(losses))
        if not self.layout.digit_classes:
            return losses, gradient[:, None]
        line, frame = np.nonzero(targets[..., WHEEL])
        digit, roll = targets[line, frame, WHEEL].astype(int) - 1, targets[line, frame, ROLL]
        weight = self.roll * (1 + WHEELS_WEIGHT * targets[line, frame, ON_WHEEL])
        regress((line, frame), classes + 2 + digit, GAIN * roll, weight)
        # Near the turn the network may name the other digit, and then its roll must be right as well.
        near, way = abs(roll + 0.5 - TURN) > 0.36, np.sign(roll).astype(int)
        other = classes + 2 + (digit + way) % 10
        regress((line[near], frame[near]), other[near], GAIN * (roll - way)[near], weight[near])
        return losses, gradient[:, None]


def line_target(line: Line, layout: Layout, frames: int) -> np.ndarray:
    """What `LineLoss` needs to know of one line. A real picture has a text and no more."""
    target = np.zeros((frames, SPOILT + 1), np.float32)
    text = layout.encode(line.text)[:frames]
    target[:, TEXT] = text + [-1] * (frames - len(text))
    if not text or line.band is None:
        return target
    first, last = (
        min(max(int(x / STRIDE), 0), frames - 1) for x in (line.marks[0].left, line.marks[-1].right)
    )
    (middle, tall), (last_middle, last_tall) = (layout.band_outputs(*line.band[end::2]) for end in (0, 1))
    along = np.arange(last + 1 - first) / max(last - first, 1)
    target[first : last + 1, MEASURED] = 1
    target[first : last + 1, MIDDLE] = middle + along * (last_middle - middle)
    target[first : last + 1, TALL] = tall + along * (last_tall - tall)
    for mark, number in zip(line.marks, text, strict=False):
        centre = min(max(int((mark.left + mark.right) / 2 / STRIDE), 0), frames - 1)
        if mark.character not in BREAK + LETTERS + UNREAD:
            target[centre, CENTRE] = number
        if layout.digit_classes and mark.character in DIGITS:
            reach = 1 + (mark.right - mark.left > 3 * STRIDE)
            target[max(centre - reach, 0) : centre + reach + 1, WHEEL : ROLL + 1] = (
                int(mark.character) + 1,
                mark.roll,
            )
        if mark.spoilt:
            target[max(int(mark.left / STRIDE), 0) : int(mark.right / STRIDE) + 1, SPOILT] = 1
    target[:, ON_WHEEL] = line.marks[0].wheel
    return target


def batches(lines: Iterable[Line], layout: Layout, levelling: Levelling, columns: int) -> Iterator[Batch]:
    """Sort lines by width, and give each pile as a batch once it has about `columns` columns in all."""
    piles: dict[int, list[Line]] = defaultdict(list)
    for line in lines:
        width = padded_width(line.view.shape[1])
        piles[width].append(line)
        if len(piles[width]) >= columns // width:
            pile = piles.pop(width)
            x = np.zeros((len(pile), HEIGHT, width, 1), np.float32)
            for row, member in zip(x, pile, strict=True):
                row[:, : member.view.shape[1], 0] = levelling(member.view)
            # Levelling can mistake the polarity of bold figures, so some views come the wrong way round.
            x[::20] *= -1
            y = np.stack([line_target(member, layout, width // STRIDE) for member in pile])
            # A batch's loss is a mean, which would make a line count for less in a pile of many.
            yield Batch(x, y, np.full(len(pile), USUAL_WIDTH / width, np.float32))
