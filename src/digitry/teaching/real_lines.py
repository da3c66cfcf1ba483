"""A user's own labelled pictures as lessons for a number reader."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from digitry.errors import DigitryError
from digitry.imaging.lines import HEIGHT, Window, cut
from digitry.nets._shared.distortions import Distortions
from digitry.reading.line_model import LineModel
from digitry.reading.recognise import recognise
from digitry.reading.rectify import Patch
from digitry.reading.views import Look
from digitry.store.datasets import Dataset
from digitry.synth import effects
from digitry.synth.camera import Line
from digitry.synth.effects import between, pick
from digitry.synth.ink.drawing import Mark

logger = logging.getLogger("digitry")

ASIDE = 0.15
"""The share of the pictures that is kept aside, to measure with."""
FEWEST_TO_SPLIT, MOST_ASIDE = 8, 1000
WIDEST = 768
BEND = 2.0
"""In the most bent of views, the usual shift of a pixel."""
_LARGEST_SIDE = 1024
_JITTER: effects.Scene = (
    (0.3, effects.light), (0.06, effects.shadow), (0.06, effects.glare), (0.2, effects.blur),
    (0.4, effects.noise), (0.1, effects.sharpen),
)  # fmt: skip


def text_of(label: str) -> str:
    return "".join(label.split()).replace("−", "-")


def check_labels(data: Dataset, alphabet: str) -> None:
    if not len(data):
        raise DigitryError(f"{data.origin}: holds no pictures")
    data.require_lines()
    for name, label in zip(data.names, data.labels, strict=True):
        if strange := "".join(sorted(set(text_of(label)) - set(alphabet))):
            raise DigitryError(
                f"{data.origin}: the label of {name}, {label!r}, has {strange!r}, and the reader knows"
                f" {alphabet}. Leave units and words out of labels, or name every character with --alphabet"
            )


def split(data: Dataset, share: float, rng: Generator) -> tuple[Dataset, Dataset]:
    """The rest, and about `share` of the pictures. Those with one label may be repeats, and stay together."""
    groups = defaultdict(list)
    for index, label in enumerate(data.labels):
        groups[text_of(label).replace(".", "").replace(",", "")].append(index)
    wanted, members = round(share * len(data)), list(groups.values())
    # With few labels, as with single digits, a label cannot be spared, and its pictures are no repeats.
    if len(members) < 20:
        members = [[index] for index in range(len(data))]
    taken: set[int] = set()
    for place in rng.permutation(len(members)):
        if len(taken) + len(members[place]) <= wanted:
            taken.update(members[place])
    return data.subset(index for index in range(len(data)) if index not in taken), data.subset(sorted(taken))


def keep_aside(data: Dataset, rng: Generator) -> tuple[Dataset, Dataset]:
    """The pictures to learn from, and those to measure with."""
    if len(data) < FEWEST_TO_SPLIT:
        logger.warning(
            "With under %d pictures none is kept aside, so the gain is not measured.", FEWEST_TO_SPLIT
        )
        return data, data.subset([])
    return split(data, min(max(ASIDE, 2 / len(data)), MOST_ASIDE / len(data)), rng)


@dataclass(frozen=True)
class RealLine:
    """A picture, its text, and the look in which a reader found its digits, if it did."""

    grey: np.ndarray
    text: str
    look: Look | None

    def view(self, rng: Generator) -> Line:
        """A view much like those that reading will take, shaken a little."""
        if self.look is None or rng.random() < 0.3:
            window = Window.whole(self.grey.shape)
        else:
            window = self.look.closer(self.grey.shape, between(rng, 18, 27), pad=0.2 * rng.random())
        window = window._replace(
            left=window.left - window.height * between(rng, 0, 0.12),
            middle=window.middle + window.height * between(rng, -0.05, 0.05),
            slope=window.slope + between(rng, -0.06, 0.06) * window.height / (window.right - window.left),
            stretch=window.stretch * between(rng, 0.8, 1.2),
        )
        view = cut(self.grey, window.narrowed(WIDEST)) * np.float32(1 / 255)
        another_try = Distortions(
            shift=0, turn=0, slant=0.2, stretch=0, elastic=BEND * rng.random() / max(view.shape)
        )
        view = another_try.apply(view[None, ..., None], rng)[0, ..., 0]
        # The effects suit a picture of full contrast, and this one may be faint.
        darkest, lightest, _, _ = cv2.minMaxLoc(view)
        span = (lightest - darkest + 1e-3) / 0.7
        view = (effects.apply(_JITTER, 0.15 + (view - darkest) / span, rng) - 0.5) * min(span, 1) + 0.5
        return Line(effects.to_bytes(view), [Mark(character, 0, 0) for character in self.text])


def real_lines(data: Dataset, reader: LineModel | None, threads: int | None) -> list[RealLine]:
    """Decode each picture once, keep it at a modest size, and let `reader` find its digits."""
    lines = []
    for grey, label in zip(data.pictures(), data.labels, strict=True):
        look = None
        if reader is not None:
            look = recognise(reader, [Patch.whole(grey)], threads)[0][0]
        if look is None or not look.digits:
            look, scale = None, min(1.0, _LARGEST_SIDE / max(grey.shape), 4 * HEIGHT / grey.shape[0])
        else:
            scale = min(1.0, 2.5 * HEIGHT / look.window.height)
        if scale < 1:
            size = (max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale)))
            grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
            if look is not None:
                look.window = look.window.scaled(scale)
        lines.append(RealLine(grey, text_of(label), look))
    return lines


def mixed(
    generated: Iterator[Line], real: Sequence[RealLine], share: float, rng: Generator
) -> Iterator[Line]:
    """Real lines among generated ones, which keep the reader from forgetting all else."""
    while True:
        yield pick(rng, real).view(rng) if real and rng.random() < share else next(generated)
