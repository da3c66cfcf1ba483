"""Pictures of one glyph: a line is drawn as for the line readers, and each character is cropped out of it.

Each kind takes a few characters and returns one grey picture of each, as a camera or a scanner would give it.
Signs, wheels and displays draw all of them in a row, so that each has real neighbours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import Scene, apply, between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink import presses
from digitry.synth.ink.displays import counter, display_line
from digitry.synth.ink.drawing import BASELINE, TOP, Drawing, labelled, press, read_as_written
from digitry.synth.ink.handwriting import handwrite, scrawl
from digitry.synth.ink.pen import Pen
from digitry.synth.ink.printing import font_stamp, plain_line, print_line
from digitry.synth.ink.segments import SEGMENTS
from digitry.synth.ink.warps import Warp

_OTHER_SIGNS = "EFKMNRWXkmwx#%*=@"  # none of these can be taken for a digit
_OTHER_PRINT = "AHPUVY?&€"  # nor can these, in print
_ANGLED = Warp(turn=0.2, slant=(-0.25, 0.3), width=(0.6, 1.4))
_SQUARE_ON = Warp(turn=0.08, slant=(-0.1, 0.1), width=(0.8, 1.25))


@dataclass(frozen=True)
class Shapes:
    """For each character, the fonts that have it. Fonts in a folder named `hand…` count as handwriting."""

    printed: dict[str, list[Font]]
    written: dict[str, list[Font]]

    @classmethod
    def of(cls, alphabet: str, fonts: Sequence[Font]) -> "Shapes":
        printed, written = {}, {}
        for character in alphabet:
            # Large families repeat the same digits in every script's file. Each shape counts once.
            shapes = {glyph.ink.tobytes(): font for font in fonts if (glyph := font.glyph(character))}
            printed[character] = list(shapes.values())
            hands = [font for font in shapes.values() if font.path.parent.name.lower().startswith("hand")]
            written[character] = printed[character] + 5 * hands
        return cls(printed, written)


Kind: TypeAlias = Callable[[Shapes, str, Generator], list[np.ndarray]]


def written(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Handwriting on a clean ground, as from a scanner or a drawing program."""
    return [_scan(_written(shapes, character, rng), rng) for character in characters]


def on_paper(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Handwriting in a photograph, with ruling, a cell's borders and the edges of its neighbours."""
    pictures = []
    for character in characters:
        ink = _written(shapes, character, rng, margin=between(rng, 0.1, 0.5))
        if rng.random() < 0.2:
            other = _written(shapes, pick(rng, characters), rng)
            reach = between(rng, 0.15, 0.3) * other.shape[1]
            press(ink, other, pick(rng, (reach - other.shape[1], ink.shape[1] - reach)), 0)
        pictures.append(_photograph(apply(_PAGE, ink, rng), rng))
    return pictures


def sign(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Print or paint, from a clean page to a weathered sign, mostly cropped close."""
    font = pick(rng, shapes.printed[characters[0]])
    if not all(map(font.glyph, characters)):
        return [sign(shapes, character, rng)[0] for character in characters]
    gap = labelled("  " * (rng.random() < 0.5))
    tokens = [token for own in read_as_written(characters) for token in (own, *gap)]
    drawing = print_line(tokens, font, rng) if rng.random() < 0.2 else plain_line(tokens, font, rng)
    ink, reach, views = (
        apply(presses.LETTERING, drawing.ink, rng),
        pick(rng, (0.08, 0.13, 0.2, 0.3, 0.45)),
        [],
    )
    for mark in drawing.marks:
        stamp = font_stamp(font, mark.character)
        assert stamp is not None
        top = TOP + stamp.top
        views.append(_view(ink, (mark.left, top, mark.right, top + len(stamp.ink)), reach, _ANGLED, rng))
    return [
        _scan(view, rng) if rng.random() < 0.12 else _photograph(apply(_SIGN, view, rng), rng)
        for view in views
    ]


def wheel(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """The wheels of a counter, each nearly at rest. Other characters than 0-9 go on a sign."""
    font = pick(rng, shapes.printed[characters[0]])
    if not set(characters) <= set(DIGITS) or not all(map(font.glyph, DIGITS)):
        return sign(shapes, characters, rng)
    positions = [int(digit) + between(rng, -0.13, 0.13) * rng.random() for digit in characters]
    drawing = counter(positions, font, rng, decimals=pick(rng, (0, 0, 0, 1, 2)))
    return [_photograph(view, rng) for view in _views(drawing, 0.55, 0.25, rng)]


def display(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Seven segments or a matrix of dots. Characters that those cannot show go on a sign."""
    if not set(characters) <= SEGMENTS.keys() - set("OI"):
        return sign(shapes, characters, rng)
    after = ("", "", "", ".", pick(rng, ("", " ")))
    tokens = [token for own in read_as_written(characters) for token in (own, *labelled(pick(rng, after)))]
    drawing = display_line(tokens, pick(rng, shapes.printed[characters[0]]), rng, housed=rng.random() < 0.6)
    drawing.ink = apply(_GLASS, drawing.ink, rng)
    views = _views(drawing, 0.4, 0.12, rng)
    return [
        _scan(view.clip(0, 1), rng) if rng.random() < 0.08 else _photograph(apply(_SIGN, view, rng), rng)
        for view in views
    ]


def junk(shapes: Shapes, rng: Generator) -> np.ndarray:
    """A picture of no glyph: a blank, noise, a blot, a scribble or, for digits, a letter or a number."""
    luck = rng.random()
    shape = (int(between(rng, 24, 56)), int(between(rng, 20, 56)))
    if luck < 0.25 and shapes.printed and set(shapes.printed) <= set(DIGITS):
        digits = list(shapes.printed)
        font = pick(rng, shapes.written[digits[0]])
        if luck < 0.1:
            number = "".join(pick(rng, digits) for _ in range(pick(rng, (2, 2, 2, 3))))
            drawing = plain_line(read_as_written(number), font, rng)
        elif luck < 0.16:
            drawing = handwrite(read_as_written(pick(rng, _OTHER_SIGNS)), font, rng)
        else:
            drawing = plain_line(read_as_written(pick(rng, _OTHER_SIGNS + 2 * _OTHER_PRINT)), font, rng)
        return _scan(_cropped(drawing.ink, between(rng, 0.1, 0.35), rng), rng)
    if luck < 0.65:
        ink = _cropped(scrawl(rng, widest=1.2).ink, 0.15, rng)
        return _scan(ink, rng) if luck < 0.56 else _photograph(ink, rng)
    if luck < 0.77:
        shape = pick(rng, (shape, shape, shape, (8, 8), (14, 14)))
        noise = effects.clouds(shape, rng, 1 + 0.12 * shape[0] * rng.random() ** 3)
        noise = noise > between(rng, -1, 1.5) if luck < 0.68 else 0.5 + noise * between(rng, 0.02, 0.4)
        return effects.to_bytes(noise.astype(np.float32))
    ink = np.zeros(shape, np.float32)
    if luck < 0.84:  # a dot, a dash or a blot
        start, length = (
            np.multiply(shape[::-1], between(rng, 0.3, 0.7)),
            pick(rng, (0, 0, 1)) * between(rng, 2, 16),
        )
        path = start + np.outer((-1, 1), (length, between(rng, -1, 1)))
        Pen(between(rng, 1, pick(rng, (4, 18)))).draw(ink, path, rng)
        return _scan(ink, rng)
    return _photograph(apply(_EMPTY, ink, rng), rng)


def _written(shapes: Shapes, character: str, rng: Generator, margin: float = 0.15) -> np.ndarray:
    font = pick(rng, shapes.written[character])
    return _cropped(handwrite(read_as_written(character), font, rng, freely=True).ink, margin, rng)


def _cropped(ink: np.ndarray, margin: float, rng: Generator) -> np.ndarray:
    """All of the ink, 18 to 40 pixels along its longer side, with a `margin` that is a share of that."""
    left, top, wide, tall = cv2.boundingRect(effects.to_bytes(ink))
    size = max(wide, tall, 10)
    rows, columns = (int(margin * size + max(0.8 * size - side, 0) / 2) + 1 for side in (tall, wide))
    part = np.pad(ink[top : top + tall, left : left + wide], ((rows, rows), (columns, columns)))
    scale = between(rng, 18, 40) / size
    return cv2.resize(part, None, None, scale, scale, cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR)


def _views(drawing: Drawing, reach: float, least: float, rng: Generator) -> list[np.ndarray]:
    boxes = [(mark.left, TOP, mark.right, BASELINE) for mark in drawing.marks]
    return [_view(drawing.ink, box, reach, _SQUARE_ON, rng, least) for box in boxes]


def _view(
    ink: np.ndarray,
    box: Sequence[float],
    reach: float,
    warp: Warp,
    rng: Generator,
    least: float = -0.15,
) -> np.ndarray:
    """The `box` of a row from some angle. Each margin is `least` to 1 times `reach`, which is in heights."""
    left, top, right, bottom = box
    matrix = warp.matrix(rng).T * between(rng, 0.7, 1.1)
    wide, tall = (np.abs(matrix) @ (right - left, bottom - top)).tolist()
    size = max(wide, tall)
    west, east, north, south = (size * reach * between(rng, least, 1) for _ in range(4))
    west, east = (0.7 * side + max(0, 0.3 * size - wide) / 2 + 0.5 for side in (west, east))
    shift = (west + wide / 2, north + tall / 2) - matrix @ ((left + right) / 2, (top + bottom) / 2)
    shape = (max(int(west + wide + east), 8), max(int(north + tall + south), 8))
    return cv2.warpAffine(ink, np.column_stack([matrix, shift]), shape, borderMode=cv2.BORDER_REPLICATE)


def _stray_mark(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A dot or a short dash somewhere, where the pen touched down."""
    room = int(between(rng, 0, 0.3) * len(ink))
    ink = cv2.copyMakeBorder(ink, room, room, room, room, cv2.BORDER_CONSTANT)
    start = rng.random(2) * ink.shape[::-1]
    dash = np.array([start, start + effects.grain((1, 2), rng)[0] * between(rng, 0.3, 4)])
    mark = np.zeros_like(ink)
    Pen(between(rng, 0.8, 2.2)).draw(mark, dash, rng)
    return np.maximum(ink, mark * ink.max())


def _cut_off(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A glyph that touches one border of the picture, or loses a sliver to it."""
    turns = int(rng.integers(4))
    turned = np.rot90(ink, turns)
    rows = np.flatnonzero(turned.max(axis=1) > 0.3 * ink.max())
    if len(rows) < 12:
        return ink
    return np.rot90(turned[rows[0] + int(between(rng, 0, 0.13) * len(rows)) :], -turns).copy()


def _threshold(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Black and white only, with ragged edges."""
    ragged = ink * (1 + between(rng, 0, 0.25) * effects.grain(ink.shape, rng))
    return (ragged > between(rng, 0.18, 0.42) * ink.max()).astype(np.float32)


def _scan(ink: np.ndarray, rng: Generator) -> np.ndarray:
    ink = apply(_SCAN, ink, rng)
    luck = rng.random()
    if luck < 0.04:  # a thumbnail, which the glyph fills from top to bottom, at much the same width for all
        left, top, wide, tall = cv2.boundingRect((ink > 0.2 * ink.max()).view(np.uint8))
        if tall > 0.7 * wide > 0:
            side = pick(rng, (8, 8, 8, 10, 12))
            columns = round(side * between(rng, 0.5, 0.85) * min(1.5 * wide / tall, 1) ** 0.33)
            bold = presses.embolden(ink, rng)[top : top + tall, left : left + wide]
            ink = cv2.resize(bold, (max(columns, 1), side), interpolation=cv2.INTER_AREA)
            room = (side - columns + 1) // 2
            ink = cv2.copyMakeBorder(ink, 0, 0, room, room, cv2.BORDER_CONSTANT)
    elif luck < 0.2:
        scale = between(rng, 13, 30) / max(ink.shape)
        ink = cv2.resize(ink, None, None, scale, scale, cv2.INTER_AREA)
        ink = _threshold(ink, rng) if luck > 0.09 and max(ink.shape) > 16 else ink
    return 255 - effects.to_bytes(ink * pick(rng, (1, 1, 1.5, 2.2)))


def _photograph(ink: np.ndarray, rng: Generator) -> np.ndarray:
    picture = effects.paper(apply(effects.WEAR, ink, rng), rng, faintest=0.3)
    # Normalising undoes the polarity, but glare and shadow fall differently on each.
    return effects.to_bytes(apply(_PHOTO, picture, rng))


_SCAN: Scene = (
    (0.07, _cut_off),
    (0.08, presses.embolden),
    (0.14, _stray_mark),
    (0.04, _stray_mark),
    (0.08, effects.crumble),
    (0.12, _threshold),
    (0.2, partial(effects.blur, most=0.9)),
)
_PAGE: Scene = ((0.35, effects.ruling), (0.3, effects.borders), (0.1, _stray_mark))
_EMPTY: Scene = ((0.35, effects.ruling), (0.4, effects.mottle), (0.2, effects.specks), (0.15, effects.bezel))
_GLASS: Scene = ((0.2, presses.wash_out), (0.2, effects.emboss), (0.12, effects.glow))
_SIGN: Scene = (
    (0.15, effects.borders),
    (0.12, effects.crumble),
    (0.15, effects.bezel),
    (0.05, presses.embolden),
)
_PHOTO: Scene = ((0.4, effects.invert), *effects.PHOTO, (0.1, partial(effects.blur, most=2.2)))
