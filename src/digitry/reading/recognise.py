"""From patches to what the line networks see in them, with further views of those that are in doubt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.lines import HEIGHT, STRIDE, Window, cut, padded_width
from digitry.reading.frames import BLANK, Layout
from digitry.reading.line_model import LineModel
from digitry.reading.rectify import Patch
from digitry.reading.results import Box
from digitry.reading.spelling import have_rolled, pass_over_captions, spell, spellings_of
from digitry.reading.views import Effort, Look, examine
from digitry.reading.wording import wordings_of

WIDEST = 2048
"""The most columns of a view."""
WORTH_MORE = 0.93
"""A spot with a lower score gets one look."""
PRINT_VIEWS = 2
"""Print that the detector has framed gains nothing from more further views."""
BATCH = 64
"""Patches whose views go through the network together."""


@dataclass
class Line:
    """A patch, with the looks that get a vote: those of the number reader, and those of the word reader."""

    patch: Patch
    numbers: Sequence[Look] = ()
    words: Sequence[Look] = ()

    def within(self, box: Box, layout: Layout) -> "Line":
        """The number reader's looks at the part that lies between the ends of a box in the picture."""
        xs = [((complex(*corner) - self.patch.origin) / self.patch.step).real for corner in box]
        parts = []
        for look in self.numbers:
            window, chances = look.window, look.chances.copy()
            step = STRIDE * (window.right - window.left) / window.columns
            centres = window.left + step * (np.arange(len(chances)) + 0.5)
            chances[(centres < min(xs) - step) | (centres > max(xs) + step)] = (
                np.arange(layout.classes) == BLANK
            )
            part = replace(look, chances=chances)
            parts.append(replace(part, spellings=part.spelt(layout)))
        return Line(self.patch, parts)


def recognise(
    model: LineModel, patches: Sequence[Patch], threads: int | None = None, glance: bool = False
) -> list[list[Look]]:
    """For each patch, the looks that get a vote. Each round takes the views of many patches together.

    With `glance`, what the detector has found gets one look.
    """
    final: list[list[Look]] = [[] for _ in patches]
    for first in range(0, len(patches), BATCH):
        own = enumerate(patches[first : first + BATCH], first)
        courses = {
            number: examine(patch.grey, model.STRETCH, _further(model, patch), _effort(patch, glance))
            for number, patch in own
        }
        wanted = {number: next(course) for number, course in courses.items()}
        while wanted:
            requests = [
                (patches[number].grey, window.narrowed(WIDEST))
                for number, windows in wanted.items()
                for window in windows
            ]
            looks, asked, wanted = iter(_look(model, requests, threads)), wanted, {}
            for number, windows in asked.items():
                try:
                    wanted[number] = courses[number].send([next(looks) for _ in windows])
                except StopIteration as end:
                    final[number] = end.value
    return final


def _further(model: LineModel, patch: Patch) -> int:
    printed = patch.framed and patch.spot and patch.spot.handwritten < 0.5
    return min(model.FURTHER_VIEWS, PRINT_VIEWS) if printed else model.FURTHER_VIEWS


def _effort(patch: Patch, glance: bool) -> Effort:
    if patch.spot and (glance or patch.spot.score < WORTH_MORE):
        return Effort.GLANCE
    return Effort.FRAMED if patch.framed else Effort.FULL


def _look(model: LineModel, requests: Sequence[tuple[np.ndarray, Window]], threads: int | None) -> list[Look]:
    by_width, looks, layout = defaultdict(list), {}, model.layout
    for number, (_, window) in enumerate(requests):
        by_width[padded_width(window.columns)].append(number)
    for width, numbers in by_width.items():
        views = np.zeros((len(numbers), HEIGHT, width, 1), np.float32)
        for view, number in zip(views, numbers, strict=True):
            grey, window = requests[number]
            view[:, : window.columns, 0] = model.levelling(cut(grey, window))
            if window.inverse:
                view *= -1
        outputs = model.network.predict(views, threads=threads)[:, 0]
        if not np.isfinite(outputs).all():
            raise DigitryError("the model is damaged: its scores are not finite")
        chances, rolls, traits = layout.chances(outputs), layout.rolls(outputs), layout.traits(outputs)
        pass_over_captions(chances, traits[..., 0], layout)
        (middles, heights), rolled = layout.band(outputs), have_rolled(chances, rolls, layout)
        if layout.numeric:
            texts = zip(spell(chances, layout.characters), rolls, rolled, strict=True)
            spellings = [spellings_of(own, turns if turned else None) for own, turns, turned in texts]
        else:
            spellings = wordings_of(chances, layout, model.language.cost)
        for number, *seen in zip(
            numbers, spellings, chances, middles, heights, rolls, rolled, traits, strict=True
        ):
            looks[number] = Look(requests[number][1], *seen)
    return [looks[number] for number in range(len(requests))]
