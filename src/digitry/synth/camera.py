"""From a drawing of one line to a view of it, as the line network will meet it: framed, worn and lit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import HEIGHT
from digitry.synth import effects
from digitry.synth.effects import Scene, between, pick
from digitry.synth.framing import Framing
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, MIDDLE, TOP, Drawing, Mark, press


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
    strongest: float = 1.0
    """The greatest contrast, as `faintest` is the least."""
    small: float = 0.2
    """The share of close views that are enlarged from few pixels."""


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


PAPER: Scene = (*effects.WEAR, (0.12, effects.ruling), (0.3, effects.borders), (0.1, effects.guilloche))
TYPE: Scene = (*effects.WEAR, (0.03, effects.ruling), (0.08, effects.borders))
GLASS: Scene = (
    (0.35, effects.fade), (0.1, effects.crumble), (0.15, effects.emboss), (0.08, effects.glow),
    (0.4, effects.mottle), (0.15, effects.mottle), (0.15, effects.specks), (0.15, effects.scratches),
    (0.1, effects.borders), (0.15, _reflection), (0.12, _veil),
)  # fmt: skip
_FAR: Scene = ((0.6, effects.noise), (0.1, effects.sharpen), (0.12, effects.jpeg))
_CLOSE: Scene = (
    (0.04, effects.shake), (0.05, effects.low_resolution), (0.4, effects.noise),
    (0.12, effects.sharpen), (0.06, effects.jpeg),
)  # fmt: skip
_LIGHT: Scene = (*effects.LIGHTING, (0.04, effects.bezel), (0.04, _filled))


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
    if framing.drawing.alone and rng.random() < kind.defocused:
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
        return 0.5 + kind.strongest * pick(rng, (0.8, 0.8, -0.8)) * (0.5 - ink)
    picture = 0.85 - 0.7 * effects.apply(kind.wear, ink, rng)
    # A camera exposes for a bright panel, which leaves less contrast to a dark window in it.
    dimming = max(cv2.minMaxLoc(picture)[1] / 1.3, 1)
    picture /= dimming
    if rng.random() < kind.inverted:
        picture = 1 - picture
    picture = effects.apply(((kind.small, _enlarged), *_CLOSE) if close else _FAR, picture, rng)
    picture = effects.apply(_LIGHT, picture, rng)
    # The contrast falls last, so that no light or noise can drown faint ink.
    contrast = kind.strongest * (kind.faintest / kind.strongest) ** (rng.random() ** 1.5)
    contrast = min(contrast * dimming, kind.strongest)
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
