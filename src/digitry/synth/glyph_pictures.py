"""The kinds of picture that one glyph turns up in: written, on a sign, on a meter's wheel, on a display.

Each kind takes a few characters and returns one grey picture of each, as a camera or a scanner would give
it. Signs, wheels and displays draw all of them in a row, so that each has real neighbours.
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
from digitry.synth.fonts.faces import Font, Glyph
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink import drawing, strokes, warps
from digitry.synth.ink.copying import curl, length, loosen
from digitry.synth.ink.drums import draw_drums
from digitry.synth.ink.pen import LIFT, Pen, PenPath, bounds
from digitry.synth.ink.segments import DOTS, SEGMENTS, dot_stamps, segment_stamps

_STROKE_FONT = 0.62  # of written digits; the rest come from font files
_ENGRAVED = 0.2  # of printed digits, the share that comes from the stroke font
_OTHER_SIGNS = "EFKMNRWXkmwx#%*=@"  # none of these can be taken for a digit
_OTHER_PRINT = "AHPUVY?&€"  # nor can these, in print
_STROKE_WARP = warps.Warp(bend=0.045)
_FREE_WARP = warps.Warp(turn=0.35, width=(0.5, 2.0), bend=0.1)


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

    def glyph(self, character: str, rng: Generator, written: bool = False, like: Font | None = None) -> Glyph:
        """The character in the font `like` if that has it, or else in any font."""
        glyph = like.glyph(character) if like else None
        glyph = glyph or pick(rng, (self.written if written else self.printed)[character]).glyph(character)
        assert glyph is not None
        return glyph


Kind: TypeAlias = Callable[[Shapes, str, Generator], list[np.ndarray]]


# Handwriting


def written(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Handwriting on a clean ground, as from a scanner or a drawing program."""
    return [_scan(_handwrite(shapes, character, rng), rng) for character in characters]


def on_paper(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Handwriting in a photograph, with ruling, a cell's borders and the edges of its neighbours."""
    pictures = []
    for character in characters:
        ink = _handwrite(shapes, character, rng, margin=between(rng, 0.1, 0.5))
        if rng.random() < 0.2:
            other = _handwrite(shapes, pick(rng, characters), rng)
            reach = between(rng, 0.15, 0.3) * other.shape[1]
            drawing.press(ink, other, pick(rng, (reach - other.shape[1], ink.shape[1] - reach)), 0)
        pictures.append(_photograph(apply(_PAGE, ink, rng), rng))
    return pictures


def _handwrite(shapes: Shapes, character: str, rng: Generator, margin: float = 0.15) -> np.ndarray:
    size = between(rng, 18, 40)
    if character in strokes.CHARACTERS and rng.random() < _STROKE_FONT:
        path = strokes.write(character, rng, care=between(rng, 0.3, 0.75))
        return _ink(_STROKE_WARP.path(_hook(path, rng), rng), size, margin, rng)
    glyph = shapes.glyph(character, rng, written=True)
    if rng.random() < 0.8:
        path, warp, broadest = _hook(loosen(glyph.path, rng), rng), warps.HANDWRITING, 0.16
        if character not in strokes.CHARACTERS:  # without the stroke font's forms, all variety is made here
            path, warp = curl(curl(path, rng), rng), _FREE_WARP
            broadest = min(0.16, 0.45 / (length(path) + 1e-3))  # a broad pen would blot an intricate glyph
        return _ink(warp.path(path, rng), size, margin, rng, max(broadest, 0.06))
    ink = warps.HANDWRITING.picture(glyph.ink, (72, 72), 38 / max(glyph.ink.shape), rng)
    x, y, wide, tall = cv2.boundingRect(ink)
    spare = int(margin * max(wide, tall)) + 1
    ink = ink[max(y - spare, 0) : y + tall + spare, max(x - spare, 0) : x + wide + spare]
    return _weigh(ink * np.float32(1 / 255), rng)


def _hook(path: PenPath, rng: Generator) -> PenPath:
    """Sometimes add the flick that a pen makes as it lands or leaves."""
    if rng.random() > 0.2:
        return path
    end = path[pick(rng, (0, -2))]
    return np.concatenate([path, [end, end + 0.075 * effects.grain((1, 2), rng)[0]], LIFT])


def _ink(path: PenPath, size: float, margin: float, rng: Generator, broadest: float = 0.21) -> np.ndarray:
    """Draw a path with some pen, `size` pixels along its longer side, on a canvas that just holds it."""
    low, high = bounds(path)
    wide, tall = (high - low).tolist()
    scale = size / max(wide, tall, 0.3)
    width = size * (0.02 + (broadest - 0.02) * rng.random() ** 1.6)
    spare = margin * size + width / 2 + 1
    wide, tall = wide * scale, tall * scale
    canvas = np.zeros(
        (int(max(tall, 0.8 * size) + 2 * spare), int(max(wide, 0.8 * size) + 2 * spare)), np.float32
    )
    corner = ((canvas.shape[1] - wide) / 2 - 0.5, (canvas.shape[0] - tall) / 2 - 0.5)
    Pen.random(width, rng).draw(canvas, (path - low) * scale + corner, rng)
    return canvas


def _weigh(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Make the strokes bolder, or leave them."""
    if rng.random() < 0.55:
        return ink
    return np.minimum(cv2.blur(ink, (3, 3)) * between(rng, 1.5, 3.5), 1)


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
            bold = _weigh(ink, rng)[top : top + tall, left : left + wide]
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


# Print and displays


def sign(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Print or paint, from a clean page to a weathered sign, mostly cropped close."""
    inks = [_weigh(_fitted(ink), rng) for ink in _lettering(shapes, characters, rng)]
    ink, boxes = _row(inks, between(rng, 1, 7) if rng.random() < 0.5 else 26)
    ink = apply(_LETTERING, ink, rng)
    reach = pick(rng, (0.08, 0.13, 0.2, 0.3, 0.45))
    views = [_view(ink, box, reach, warps.CAMERA, rng) for box in boxes]
    return [
        _scan(view, rng) if rng.random() < 0.12 else _photograph(apply(_SIGN, view, rng), rng)
        for view in views
    ]


def wheel(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """The wheels of a counter, each nearly at rest. Other characters than 0-9 go on a sign."""
    if not all(digit in shapes.printed for digit in DIGITS) or not _all_in(characters, DIGITS):
        return sign(shapes, characters, rng)
    inks = _lettering(shapes, DIGITS, rng)
    squeeze = between(rng, 0.45, 0.72) * inks[8].shape[0] / inks[8].shape[1]
    digits = {digit: _weigh(_fitted(ink, squeeze), rng) for digit, ink in zip(DIGITS, inks, strict=True)}
    rolls = [between(rng, -0.13, 0.13) * rng.random() for _ in characters]
    positions = [int(digit) + roll for digit, roll in zip(characters, rolls, strict=True)]
    drums = draw_drums(positions, digits, rng, decimals=pick(rng, (0, 0, 0, 1, 2)))
    boxes = [(mark.left, drawing.TOP, mark.right, drawing.BASELINE) for mark in drums.marks]
    return [_photograph(_view(drums.ink, box, 0.55, _SQUARE_ON, rng, least=0.25), rng) for box in boxes]


def display(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Seven segments or a matrix of dots. Characters that neither can show go on a sign."""
    dotted = rng.random() < 0.25
    if not _all_in(characters, "".join(DOTS if dotted else SEGMENTS)):
        return sign(shapes, characters, rng)
    stamps = (dot_stamps if dotted else segment_stamps)(characters, rng)
    first = stamps[characters[0]]
    gap = first.advance - first.ink.shape[1] + pick(rng, (0, 0, 3, 20))
    ink, boxes = _row([stamps[character].ink for character in characters], gap)
    ink = apply(_CRYSTALS, ink, rng)
    for left, top, right, bottom in boxes:
        if rng.random() < 0.25:
            x, y, side = int(right + between(rng, 0, 3)), int(bottom + between(rng, -3, 1)), pick(rng, (3, 4))
            ink[y : y + side, x : x + side] = 1  # a decimal point
        if rng.random() < 0.4:  # the edge of the glass, a caption, or the next line
            y, thick = int(between(rng, 2, 8)), int(between(rng, 1, 9))
            rows = pick(rng, (slice(top - y - thick, top - y), slice(bottom + y, bottom + y + thick)))
            columns = slice(left - int(between(rng, -4, 12)), right + int(between(rng, -4, 12)))
            patch = ink[rows, columns]
            patch += between(rng, 0.3, 1.3) * (effects.grain(patch.shape, rng) > pick(rng, (-9, -9, 0)))
    ink = apply(_GLASS, ink, rng)
    views = [_view(ink, box, 0.4, _ITALIC, rng, least=0.12) for box in boxes]
    return [
        _scan(view, rng) if rng.random() < 0.08 else _photograph(apply(_SIGN, view, rng), rng)
        for view in views
    ]


def _all_in(characters: str, known: str) -> bool:
    return all(character in known for character in characters)


def _lettering(shapes: Shapes, characters: str, rng: Generator) -> list[np.ndarray]:
    """Cropped uint8 inks in one style: a font, or the even strokes of an engraver or a sign painter."""
    if not _all_in(characters, strokes.CHARACTERS) or rng.random() > _ENGRAVED:
        font = pick(rng, shapes.printed[characters[0]])
        return [shapes.glyph(character, rng, like=font).ink for character in characters]
    pen, inks = Pen(between(rng, 3, 8), chisel=pick(rng, (0, 0, 0.4))), []
    for character in characters:
        canvas = np.zeros((64, 64), np.float32)
        pen.draw(canvas, strokes.write(character, rng, care=0.9) * (30, 38) + 10, rng)
        ink = effects.to_bytes(canvas)
        left, top, wide, tall = cv2.boundingRect(ink)
        inks.append(ink[top : top + tall, left : left + wide])
    return inks


def _fitted(ink: np.ndarray, squeeze: float = 1.0) -> np.ndarray:
    """A glyph's ink as floats, as tall as the digits of a row."""
    rows, columns = ink.shape
    scale = drawing.DIGIT_HEIGHT / max(rows, columns / 1.6, 24)
    size = (max(1, round(columns * scale * squeeze)), max(1, round(rows * scale)))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _row(inks: list[np.ndarray], gap: float) -> tuple[np.ndarray, list[tuple[int, int, int, int]]]:
    """Inks side by side on one baseline, and the box of each."""
    row = drawing.blank(2 * drawing.MARGIN + sum(ink.shape[1] + gap for ink in inks))
    boxes, left = [], drawing.MARGIN
    for ink in inks:
        drawing.press(row, ink, left, drawing.BASELINE - len(ink))
        boxes.append((left, drawing.BASELINE - len(ink), left + ink.shape[1], drawing.BASELINE))
        left += ink.shape[1] + int(gap)
    return row, boxes


def _view(
    ink: np.ndarray,
    box: Sequence[float],
    reach: float,
    warp: warps.Warp,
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


def _wash_out(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A row whose contrast falls off towards its top or its foot, as on a display lit from one side."""
    ends = pick(rng, ((drawing.TOP, drawing.BASELINE), (drawing.BASELINE, drawing.TOP)))
    along = ((np.arange(len(ink), dtype=np.float32) - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
    return ink * between(rng, 0.12, 0.5) ** along[:, None]


def _embolden(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The heavy upright strokes of poster lettering."""
    return cv2.dilate(ink, np.ones(pick(rng, ((2, 3), (2, 4), (3, 3), (1, 4))), np.uint8))


def _outline(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Letters with a rim of another colour, or hollow ones."""
    body, rim = pick(rng, ((1, -0.7), (1, -0.3), (1, 0.45), (0.5, 1), (0, 1), (0.7, -1)))
    return body * ink + rim * (cv2.dilate(ink, np.ones((pick(rng, (3, 3, 5)),) * 2, np.uint8)) - ink)


# Not a glyph


def junk(shapes: Shapes, rng: Generator) -> np.ndarray:
    """A picture of no glyph: a blank, noise, a blot, a scribble or, for digits, a letter or a number."""
    luck = rng.random()
    shape = (int(between(rng, 24, 56)), int(between(rng, 20, 56)))
    if luck < 0.25 and shapes.printed and _all_in("".join(shapes.printed), DIGITS):
        if luck < 0.1:
            return _number(shapes, rng)
        font = pick(rng, shapes.written[next(iter(shapes.written))])
        if luck < 0.16 and (glyph := font.glyph(pick(rng, _OTHER_SIGNS))):
            return _scan(_ink(warps.GENTLE.path(glyph.path, rng), shape[0] * 0.7, 0.15, rng, 0.15), rng)
        font = pick(rng, shapes.printed[next(iter(shapes.printed))])
        if glyph := font.glyph(pick(rng, _OTHER_SIGNS + 2 * _OTHER_PRINT)):
            ink, boxes = _row([_fitted(glyph.ink)], 0)
            return _scan(_view(ink, boxes[0], 0.4, _SQUARE_ON, rng, least=0.3), rng)
    if luck < 0.6:
        ink = _ink(warps.HANDWRITING.path(strokes.scribble(rng), rng), between(rng, 24, 44), 0.15, rng, 0.11)
        return _scan(ink, rng) if luck < 0.52 else _photograph(ink, rng)
    if luck < 0.75:
        shape = pick(rng, (shape, shape, shape, (8, 8), (14, 14)))
        noise = effects.clouds(shape, rng, 1 + 0.12 * shape[0] * rng.random() ** 3)
        noise = noise > between(rng, -1, 1.5) if luck < 0.64 else 0.5 + noise * between(rng, 0.02, 0.4)
        return effects.to_bytes(noise.astype(np.float32))
    ink = np.zeros(shape, np.float32)
    if luck < 0.82:  # a dot, a dash or a blot
        start = np.multiply(shape[::-1], between(rng, 0.3, 0.7))
        length = pick(rng, (0, 0, 1)) * between(rng, 2, 16)
        Pen(between(rng, 1, pick(rng, (4, 18)))).draw(
            ink, start + np.outer((-1, 1), (length, between(rng, -1, 1))), rng
        )
        return _scan(ink, rng)
    return _photograph(apply(_EMPTY, ink, rng), rng)


def _number(shapes: Shapes, rng: Generator) -> np.ndarray:
    """Two or three whole digits, of which none is the glyph that the picture is about."""
    digits = "".join(pick(rng, list(shapes.printed)) for _ in range(pick(rng, (2, 2, 2, 3))))
    ink, boxes = _row(list(map(_fitted, _lettering(shapes, digits, rng))), between(rng, 2, 10))
    box = (boxes[0][0], drawing.TOP, boxes[-1][2], drawing.BASELINE)
    return _scan(_view(ink, box, 0.35, warps.CAMERA, rng, least=0.4), rng)


_SQUARE_ON = warps.Warp(turn=0.08, slant=(-0.1, 0.1), width=(0.8, 1.25))
_ITALIC = warps.Warp(turn=0.08, slant=(-0.12, 0.3), width=(0.7, 1.25))
_SCAN: Scene = (
    (0.07, _cut_off),
    (0.08, _weigh),
    (0.14, _stray_mark),
    (0.04, _stray_mark),
    (0.08, effects.crumble),
    (0.12, _threshold),
    (0.2, partial(effects.blur, most=0.9)),
)
_PAGE: Scene = ((0.35, effects.ruling), (0.3, effects.borders), (0.1, _stray_mark))
_EMPTY: Scene = ((0.35, effects.ruling), (0.4, effects.mottle), (0.2, effects.specks), (0.15, effects.bezel))
_LETTERING: Scene = (
    (0.22, _embolden),
    (0.1, _outline),
    (0.15, effects.emboss),
    (0.05, effects.glow),
    (0.05, _wash_out),
)
_CRYSTALS: Scene = ((0.2, _wash_out), (0.06, _outline))
_GLASS: Scene = ((0.2, effects.emboss), (0.12, effects.glow))
_SIGN: Scene = ((0.15, effects.borders), (0.12, effects.crumble), (0.15, effects.bezel), (0.05, _weigh))
_PHOTO: Scene = ((0.4, effects.invert), *effects.PHOTO, (0.1, partial(effects.blur, most=2.2)))
