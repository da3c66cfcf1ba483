"""Labelled views of numbers, as the line network will meet them: drawn, framed and photographed."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import BREAK, HEIGHT, SIGNS
from digitry.synth import effects
from digitry.synth.effects import Scene, between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.framing import Framing
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, MIDDLE, TOP, Drawing, Mark, blank, press
from digitry.synth.ink.handwriting import handwrite, scrawl
from digitry.synth.ink.printing import can_display, counter_line, display_line, plain_line, print_line
from digitry.synth.texts import Texts, Token, passed_over, read_as_written

WIDEST = 192
"""Columns of the widest view. The network is convolutional, so short lines teach it to read long ones."""


class Line(NamedTuple):
    """A uint8 view, with its marks in the view's columns."""

    view: np.ndarray
    marks: list[Mark]
    band: tuple[float, float, float, float] | None = None
    """The row of the digits' middle at the first and at the last mark, then their height at each."""

    @property
    def text(self) -> str:
        return "".join(mark.character for mark in self.marks)


@dataclass(frozen=True)
class Kind:
    """How often one kind of line is drawn, and how it is photographed."""

    share: float
    wear: Scene
    """Effects on the ink of the view."""
    height: tuple[float, float] = (17, 31)
    """Of the digits in a close view, in rows."""
    stretch: tuple[float, float] = (0.7, 1.3)
    softest: float = 1.5
    """The greatest blur, in pixels of the drawing."""
    defocused: float = 0.04
    """The share of lone characters that are far more blurred than that."""
    faintest: float = 0.14
    inverted: float = 0.15
    roomy: float = 0.1
    """The share of close views that have a wide margin on both sides."""
    clean: float = 0.12
    """The share that is as clean as a screenshot."""


def _enlarged(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A small, noisy JPEG seen from close by."""
    scale = between(rng, 0.5, 0.85)
    size = (max(2, round(picture.shape[1] * scale)), round(HEIGHT * scale))
    small = effects.noise(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), rng)
    return cv2.resize(effects.jpeg(small, rng) if rng.random() < 0.5 else small, picture.shape[::-1])


def _filled(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """The flat ground that a view shows where it reaches past the picture."""
    rows, ground = int(between(rng, 1, 4)), cv2.mean(picture)[0]
    picture[:rows] = picture[-rows:] = ground + 0.5 * rng.random() * (float(picture.max()) - ground)
    return picture


def _reflection(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Bright patches on the glass, which can be far stronger than faint digits."""
    patches = effects.clouds(ink.shape, rng, between(rng, 7, 22), between(rng, 12, 40))
    return ink - between(rng, 0.5, 3) * (patches - between(rng, 0.7, 1.5)).clip(0, 1)


def _veil(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A window or a hand mirrored in the glass: to one side of its edge, all is paler."""
    y, x = np.ogrid[: len(ink), : ink.shape[1]]
    beyond = pick(rng, (1, -1)) * (x - rng.random() * x.size) + between(rng, -1, 1) * (y - HEIGHT / 2)
    veiled = (beyond / between(rng, 2, 20)).clip(0, 1).astype(np.float32)
    return ink * (1 - between(rng, 0.2, 0.7) * veiled) - between(rng, -0.5, 2) * veiled


_PAPER: Scene = (*effects.WEAR, (0.12, effects.ruling), (0.3, effects.borders))
_TYPE: Scene = (*effects.WEAR, (0.03, effects.ruling), (0.08, effects.borders))
_GLASS: Scene = (
    (0.35, effects.fade), (0.1, effects.crumble), (0.15, effects.emboss), (0.08, effects.glow),
    (0.4, effects.mottle), (0.15, effects.mottle), (0.15, effects.specks), (0.15, effects.scratches),
    (0.1, effects.borders), (0.15, _reflection), (0.12, _veil),
)  # fmt: skip
_FAR: Scene = ((0.6, effects.noise), (0.1, effects.sharpen), (0.12, effects.jpeg))
_CLOSE: Scene = (
    (0.04, effects.shake), (0.05, effects.low_resolution), (0.2, _enlarged), (0.4, effects.noise),
    (0.12, effects.sharpen), (0.06, effects.jpeg),
)  # fmt: skip
_LIGHT: Scene = (*effects.LIGHTING, (0.04, effects.bezel), (0.04, _filled))

KINDS: Mapping[str, Kind] = {
    "handwriting": Kind(0.42, _PAPER, height=(17, 30), stretch=(0.65, 1.2), softest=2.3, roomy=0.2),
    "print": Kind(0.21, _TYPE, height=(18, 32), stretch=(0.5, 1.3)),
    "display": Kind(0.17, _GLASS, stretch=(0.65, 1.75), softest=2.6, faintest=0.06, inverted=0.25),
    "counter": Kind(0.06, _GLASS, height=(15, 28), stretch=(0.55, 1.2), faintest=0.3, inverted=0.35),
    "figure": Kind(0.04, _TYPE, height=(14, 30), defocused=0.15),
    "defocus": Kind(
        0.03, ((0.1, effects.mottle), (0.2, effects.borders)), (15, 25), defocused=1, roomy=0.8, clean=0.35
    ),
    "words": Kind(0.055, _TYPE, height=(17, 27), stretch=(0.55, 1.15), softest=1.2),
    "nothing": Kind(0.015, (*_PAPER, *_GLASS)),
}
_ALONE = 0.2
"""The share of lines that are one character."""


class LineMaker:
    """An endless supply of lines in an alphabet. `hand_fonts` are those to trace with a pen."""

    def __init__(self, alphabet: str, fonts: Sequence[Font], hand_fonts: Sequence[Font] = ()) -> None:
        self.texts = Texts(alphabet)
        self.fonts, self.hand_fonts = list(fonts), list(hand_fonts or fonts)
        shares = {name: kind.share for name, kind in KINDS.items()}
        shares["display"] *= can_display(self.texts)
        shares["counter"] *= self.texts.digits == DIGITS
        self._kinds = [name for name, share in shares.items() for _ in range(round(200 * share))]

    def draw(self, kind: str, rng: Generator) -> Drawing:
        """A new line of one of the `KINDS`."""
        texts, alone = self.texts, rng.random() < _ALONE
        font = pick(rng, self.fonts)
        if kind == "display":
            return display_line(texts, font, rng, alone)
        if kind == "counter":
            return counter_line(texts, font, rng, alone)
        if kind == "nothing":
            width = between(rng, 10, 150)
            return scrawl(rng) if rng.random() < 0.3 else Drawing(blank(width + 48), 24, width + 24)
        if kind == "words":
            return print_line(texts.look_alike(rng), font, rng)
        tokens = read_as_written(pick(rng, texts.digits))
        if kind in ("figure", "defocus"):
            return (print_line if kind == "figure" else plain_line)(tokens, font, rng)
        if kind == "handwriting":
            tokens = tokens if alone else self._written(rng)
            return handwrite(tokens, pick(rng, self.hand_fonts), rng)
        tokens = tokens if alone else self._typed(rng)
        return print_line(tokens, pick(rng, self.hand_fonts) if rng.random() < 0.12 else font, rng)

    def _written(self, rng: Generator) -> list[Token]:
        texts, luck = self.texts, rng.random()
        if luck < 0.25:
            figures = texts.figures(pick(rng, (2, 2, 3)), rng)
            # By Benford's law, measurements start with a 1 more often than with anything else.
            return read_as_written(texts.digits[1:2] + figures[1:] if luck < 0.06 else figures)
        if luck < 0.35:  # a round sum
            thousands = texts.figures(pick(rng, (1, 1, 2)), rng) + pick(rng, (",", ",", ".", ""))
            return read_as_written(thousands * (luck < 0.33) + texts.figures(1, rng) + texts.digits[0] * 2)
        return texts.line(rng, 4 + (rng.random() < 0.3), wordy=0.14)

    def _typed(self, rng: Generator) -> list[Token]:
        texts, luck = self.texts, rng.random()
        if luck < 0.03:
            return read_as_written(texts.figures(int(between(rng, 7, 13)), rng))
        if luck < 0.06:  # two numbers, or groups of thousands, one space apart
            first = (
                texts.figures(pick(rng, (1, 1, 2, 3)), rng) if rng.random() < 0.6 else texts.number(rng, 3)
            )
            second = texts.figures(3, rng) if rng.random() < 0.3 else texts.number(rng, 3)
            return read_as_written(first[:5].rstrip(SIGNS) + BREAK + second[:5].rstrip(SIGNS))
        if luck < 0.085:  # the end of a sentence
            return read_as_written(texts.number(rng, 4)) + passed_over(pick(rng, "..,:"))
        if luck < 0.095:  # a credit, as accounts print it
            return read_as_written(f"{texts.figures(pick(rng, (1, 2)), rng)}.{texts.figures(2, rng)}-")
        if luck < 0.2:  # a price
            return read_as_written(
                f"{texts.figures(pick(rng, (1, 1, 2, 2, 3)), rng)}.{texts.figures(2, rng)}"
            )
        return texts.line(rng, 6, wordy=0.6)

    def lines(self, rng: Generator, views: int = 2) -> Iterator[Line]:
        """Lines without end. Each drawing is photographed `views` times, some way apart."""
        recent: deque[tuple[str, Drawing]] = deque(maxlen=400 * views)
        words: deque[Drawing] = deque(maxlen=100)
        while True:
            kind = pick(rng, self._kinds)
            drawing = self.draw(kind, rng)
            recent.appendleft((kind, drawing))
            if kind in ("print", "words") and not drawing.marks:
                words.append(drawing)
            for age in range(0, len(recent), 400):
                kind, drawing = recent[age]
                other = pick(rng, recent)
                written = {kind, other[0]} <= {"handwriting", "print"}
                line = photograph(drawing, KINDS[kind], rng, other[1] if written else None, words)
                if line.view.shape[1] <= WIDEST:
                    yield line


def photograph(
    drawing: Drawing,
    kind: Kind,
    rng: Generator,
    neighbour: Drawing | None = None,
    words: Sequence[Drawing] = (),
) -> Line:
    """One view of `drawing`.

    Parts of `neighbour` may reach in from above or below, or show through. From afar, `words` stand around.
    """
    framing = Framing.random(drawing, kind.height, kind.stretch, rng, rng.random() < kind.roomy)
    ink: np.ndarray = drawing.ink
    if words and framing.height < 16 and rng.random() < 0.3:
        ink = _surround(ink, words, rng)
    if neighbour is not None and rng.random() < 0.2:
        ink = _crowd(
            ink, neighbour.ink, framing.middle / framing.down, (HEIGHT - framing.middle) / framing.down, rng
        )
    softness = kind.softest * rng.random() ** 1.5 * min(1, framing.height / 16)
    if len(framing.drawing.marks) == 1 and rng.random() < kind.defocused:
        softness = between(rng, 2, 5)
        if rng.random() < 0.8:
            ink, softness = _defocus(ink, rng), between(rng, 0.5, 1.8)
    # Besides the lens's blur, enough to keep the warp from skipping thin strokes.
    blur_x, blur_y = (
        math.hypot(softness, 0.33 / min(scale, 1.2)) for scale in (framing.across, framing.down)
    )
    ink, marks = framing.view(cv2.GaussianBlur(ink, (2 * int(2 * blur_x + 1) + 1,) * 2, blur_x, None, blur_y))
    ink = ink / min(max(cv2.minMaxLoc(ink)[1], 0.3), 1)
    view = effects.to_bytes(_expose(ink, kind, framing.height > 15, rng))
    if not marks:
        return Line(view, marks)
    (first, first_height), (last, last_height) = framing.band(marks[0].left), framing.band(marks[-1].right)
    return Line(view, marks, (first, last, first_height, last_height))


def _defocus(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A lens far out of focus spreads each point over a disc, which can erase a bar or fill a hole.

    A cheap lens makes that disc oval, and brighter at its rim or on one side.
    """
    y, x = (np.arange(-10, 11, dtype=np.float32) * between(rng, 0.85, 1.2) for _ in range(2))
    radius, distance = between(rng, 4, 8.5), np.hypot(y[:, None], x)
    lopsided = (between(rng, -0.5, 0.5) * y[:, None] + between(rng, -0.5, 0.5) * x) / radius
    disc = (radius + 0.5 - distance).clip(0, 1) * (
        1 + lopsided + between(rng, 0, 3) * (distance / radius) ** 2
    )
    return cv2.filter2D(ink, -1, disc / disc.sum())


def _expose(ink: np.ndarray, kind: Kind, close: bool, rng: Generator) -> np.ndarray:
    """Ink to picture."""
    if rng.random() < kind.clean:
        return 0.9 - 0.8 * ink
    picture = 0.85 - 0.7 * effects.apply(kind.wear, ink, rng)
    if rng.random() < kind.inverted:
        picture = 1 - picture
    picture = effects.apply(_LIGHT, effects.apply(_CLOSE if close else _FAR, picture, rng), rng)
    # The contrast falls last, so that no light or noise can drown faint ink.
    contrast = kind.faintest ** (rng.random() ** 1.5)
    return contrast * picture + (1 - contrast) * between(rng, 0.2, 0.9)


def _surround(ink: np.ndarray, words: Sequence[Drawing], rng: Generator) -> np.ndarray:
    """Small print above and below the number, as on the face of a meter."""
    ink = ink.copy()
    for top in (True, False, pick(rng, (True, False))):
        size = between(rng, 0.3, 0.55)
        word = cv2.resize(pick(rng, words).ink[TOP - 2 : BASELINE + 4], None, fx=size, fy=size)
        gap = between(rng, 2, TOP - len(word))
        x, y = between(rng, -20, ink.shape[1] - 30), TOP - gap - len(word) if top else BASELINE + gap
        under = ink[int(y) : int(y) + len(word), max(int(x), 0) : max(int(x) + word.shape[1], 0)]
        word = word[: len(under), max(-int(x), 0) :][:, : under.shape[1]]
        under += word * (-1 if under.size and under.mean() > 0.5 else 1)
    return ink


def _crowd(ink: np.ndarray, other: np.ndarray, above: float, below: float, rng: Generator) -> np.ndarray:
    """Add part of the line above or below, or the trace of what was erased or stands overleaf."""
    ink, luck, x = ink.copy(), rng.random(), between(rng, -30, 30)
    if luck < 0.3:
        press(
            ink,
            cv2.blur(other[:, :: pick(rng, (1, -1))], (5, 5)) * between(rng, 0.08, 0.3),
            x,
            between(rng, -14, 14),
        )
        return ink
    reach, way = (above, -1) if luck < 0.6 else (below, 1)
    shown = between(rng, 2, 13)
    if reach <= MIDDLE - 2:
        press(ink, other, x, way * max(DIGIT_HEIGHT + 2, reach + DIGIT_HEIGHT / 2 - shown))
    return ink
