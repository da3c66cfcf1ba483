"""How a drawing sits in a view: its size, margins, tilt and perspective."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import HEIGHT, LETTERS
from digitry.synth.effects import between
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, MIDDLE, TOP, Drawing, Mark

Range = tuple[float, float]

FAR = 0.22
"""The share of views that are as rough as a first look at a picture: small, wide, tilted or off centre."""
TIGHT = 0.35
"""The share of lone characters that fill their view."""
LOOSE = 0.03
"""The share of views with room for several more places at the left, where a display may have its minus."""
SLIVERS = 0.04
"""The share of lines that are cut down to a few characters, with slivers of the next."""


@dataclass(frozen=True)
class Framing:
    """The place of a drawing's writing in a view, in the view's pixels."""

    drawing: Drawing
    width: int
    before: float
    """The margin at the left."""
    across: float
    """Columns of the view for each of the drawing."""
    height: float
    middle: float
    rise: float
    """How much lower the right end is than the middle."""
    taper: float
    """How much taller the right end is than the middle, as a share."""
    lean: float

    @classmethod
    def random(
        cls, drawing: Drawing, heights: Range, stretches: Range, rng: Generator, roomy: bool = False
    ) -> "Framing":
        """`heights` and `stretches` are ranges for the digits of a close view. `roomy`: as in a cell."""
        alone = drawing.alone
        tight = alone and not roomy and rng.random() < TIGHT
        far = not (tight or roomy) and rng.random() < FAR
        height, stretch = between(rng, *heights), stretches[0] * (stretches[1] / stretches[0]) ** rng.random()
        if tight:
            height, stretch = heights[1] + between(rng, -5, 1), 2 ** between(rng, -0.7, 0.8)
        elif far:
            height, stretch = (
                (between(rng, 8, 19), stretch) if rng.random() < 0.7 else (height, stretch * 1.4)
            )
        elif alone:
            stretch = between(rng, 0.7, 1.45)
        elif all(mark.character == LETTERS for mark in drawing.marks):
            height *= between(rng, 1, 1.3)  # small letters, cropped closely, stand as tall as digits
        across = max(height / DIGIT_HEIGHT * stretch, _least_scale(drawing.marks, 5.5 if far else 8.2))

        before, after = _margin(rng, far), _margin(rng, far)
        if roomy:
            before, after = between(rng, 4, 18), between(rng, 4, 18)
        elif not tight and rng.random() < LOOSE:
            before = between(rng, 20, 75)
        elif tight:
            before, after = min(before, between(rng, 0, 5)), min(after, between(rng, 0, 5))
        elif drawing.marks[1:] and rng.random() < SLIVERS:
            drawing, before, after = _cut_into_neighbours(drawing, rng), 0, 0
        elif (
            drawing.marks[1:]
            and drawing.marks[-1].character.isdecimal()
            and drawing.marks[-1].right > drawing.right - 5
            and rng.random() < 0.08
        ):
            after = -between(rng, 0, 7) * across  # the last digit runs off the edge
        span = (drawing.right - drawing.left) * across

        spare = max((HEIGHT - height) / 2, 0) + 1
        tilt = between(rng, -1, 1) if far and rng.random() < 0.5 else _mostly_small(rng)
        rise = min(spare, (0.2 if far or tight else 0.09) * max(span, 16) / 2) * tilt
        middle = HEIGHT / 2 + (spare - abs(rise)) * (between(rng, -1, 1) if far else _mostly_small(rng))
        taper, lean = 0.12 * _mostly_small(rng) * min(1, span / 80), 0.15 * height * _mostly_small(rng)
        width = max(5, round(before + span + after))
        return cls(drawing, width, before, across, height, middle, rise, taper, lean)

    @property
    def down(self) -> float:
        """Rows of the view for each of the drawing."""
        return self.height / DIGIT_HEIGHT

    @property
    def span(self) -> float:
        return (self.drawing.right - self.drawing.left) * self.across

    def band(self, column: float) -> tuple[float, float]:
        """The row of the digits' middle, and their height, at a column."""
        along = 2 * (column - self.before) / self.span - 1
        return self.middle + self.rise * along, self.height * (1 + self.taper * along)

    def view(self, ink: np.ndarray) -> tuple[np.ndarray, list[Mark]]:
        """The ink and the drawing's marks as the view has them."""
        source = [(x, y) for x in (self.drawing.left, self.drawing.right) for y in (TOP, BASELINE)]
        ends = [(x, *self.band(x)) for x in (self.before, self.before + self.span)]
        target = [(x - side * self.lean, y + side * tall / 2) for x, y, tall in ends for side in (-1, 1)]
        matrix = cv2.getPerspectiveTransform(
            np.array(source, np.float32) - 0.5, np.array(target, np.float32) - 0.5
        )
        (a, b, c), _, (g, h, i) = matrix.tolist()

        def column(x: float) -> float:
            return (a * x + b * MIDDLE + c) / (g * x + h * MIDDLE + i)

        marks = [
            mark._replace(left=column(mark.left), right=column(mark.right)) for mark in self.drawing.marks
        ]
        return cv2.warpPerspective(ink, matrix, (self.width, HEIGHT), borderMode=cv2.BORDER_REPLICATE), marks


def _mostly_small(rng: Generator) -> float:
    """From -1 to 1."""
    return rng.random() - rng.random()


def _margin(rng: Generator, far: bool) -> float:
    luck = rng.random()
    return 30 * luck if far or rng.random() < 0.15 else 12 * luck**1.5 - 0.7


def _least_scale(marks: Sequence[Mark], pitch: float) -> float:
    """The scale at which characters are `pitch` columns apart. Closer than that, CTC has too few frames."""
    if len(marks) < 2:
        return 0.0
    room = sum(1 if mark.character.isalnum() else 0.6 for mark in marks)
    return pitch * room / max(marks[-1].right - marks[0].left, 10 * room)


def _cut_into_neighbours(drawing: Drawing, rng: Generator) -> Drawing:
    """A crop of some of the characters that leaves a sliver of the next ones, which is not to be read."""
    marks = drawing.marks
    first = int(rng.random() * len(marks))
    last = first if rng.random() < 0.7 else int(between(rng, first, len(marks)))
    if not all(mark.character.isdecimal() for mark in marks[max(first - 1, 0) : last + 2]):
        return drawing
    left, right = marks[first].left - 3, marks[last].right + 3
    if first > 0:
        sliver = marks[first - 1]
        left = min(left + 3, sliver.right - between(rng, 0, 0.33) * (sliver.right - sliver.left))
    if last + 1 < len(marks):
        sliver = marks[last + 1]
        right = max(right - 3, sliver.left + between(rng, 0, 0.33) * (sliver.right - sliver.left))
    return replace(drawing, left=left, right=max(right, left + 6), marks=marks[first : last + 1])
