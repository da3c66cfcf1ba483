"""Printed lines: type from fonts, as a press, a till or a sign maker would set it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import BREAK, RAISED
from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.fonts import faces
from digitry.synth.fonts.faces import Font
from digitry.synth.ink import presses
from digitry.synth.ink.drawing import (
    BASELINE,
    DIGIT_HEIGHT,
    MARGIN,
    TOP,
    Drawing,
    Mark,
    Stamp,
    Token,
    blank,
    in_runs,
    marks_of,
    press,
    resized,
)
from digitry.synth.ink.segments import DOTS, dot_stamps

LOWERED = "₀₁₂₃₄₅₆₇₈₉"
_FULL_SIZE = dict(zip(RAISED + LOWERED, "0123456789-0123456789", strict=True))
_OVERHANGING = set("TVWYPFrfy")
"""Kerning draws the next small letter or point under these."""


@lru_cache(maxsize=150_000)
def font_stamp(font: Font, character: str) -> Stamp | None:
    """A font's character at the size of a drawing."""
    glyph, scale = font.glyph(character), DIGIT_HEIGHT / faces.HEIGHT
    if glyph is None:
        return None
    ink = resized(glyph.ink * np.float32(1 / 255), scale, scale)
    return Stamp(ink, round(glyph.left * scale), round(glyph.top * scale), glyph.advance * scale)


def font_stamps(font: Font, characters: str) -> dict[str, Stamp]:
    return {character: stamp for character in characters if (stamp := font_stamp(font, character))}


def _shrunk(stamp: Stamp, size: float, drop: float) -> Stamp:
    """A smaller character, whose digits would begin `drop` rows below the top."""
    ink = resized(stamp.ink, size, size)
    return Stamp(ink, round(stamp.left * size), round(stamp.top * size + drop), stamp.advance * size)


def set_type(
    tokens: Sequence[Token],
    stamps: Mapping[str, Stamp],
    tracking: float = 0.0,
    space: float = 14.0,
    small_from: int | None = None,
    small: tuple[float, float] = (0.65, 1.0),
    room: int = 0,
    kerning: float = 0.0,
) -> Drawing:
    """Stamps in a row. Tokens from `small_from` on shrink by `small[0]`; `small[1]` is 0 at the top, 1 below.

    `room` leaves more blank columns at each end.
    """
    placed, marks, x, before = [], [], float(MARGIN + room), ""
    for place, (character, label) in enumerate(tokens):
        stamp = stamps.get(character)
        if stamp is None:
            marks += [Mark(BREAK, x, x + space)] * (label == BREAK)
            x += (space + tracking) * (character == " ")
            continue
        if small_from is not None and place >= small_from:
            stamp = _shrunk(stamp, small[0], small[1] * (1 - small[0]) * DIGIT_HEIGHT)
        x -= kerning * (before in _OVERHANGING and stamp.top > 5) * (1.5 if before.isupper() else 0.4)
        left, before = x + stamp.left, character
        placed.append((stamp.ink, left, TOP + stamp.top))
        marks += marks_of(label, left, left + stamp.ink.shape[1])
        x += stamp.advance + tracking
    right = max((left + shape.shape[1] for shape, left, _ in placed), default=x + 16)
    ink = blank(right + MARGIN + room)
    for shape, left, top in placed:
        press(ink, shape, left, top)
    return Drawing(ink, placed[0][1] if placed else MARGIN, right, in_runs(marks))


def print_line(tokens: Sequence[Token], font: Font, rng: Generator, well: float = 0.25) -> Drawing:
    """`tokens` in a font. The share `well` of lines is well printed, and the rest suffer."""
    text, good = "".join(token.character for token in tokens), rng.random() < well
    if not good and rng.random() < 0.12 and set(text) <= DOTS.keys():
        drawing = set_type(tokens, dot_stamps(text, rng))
        drawing.ink = effects.apply(presses.PINS, drawing.ink, rng)
        return drawing
    stamps = _type_case(font, text, rng)
    narrow, wide = font_stamp(font, "i"), font_stamp(font, "m")
    space, kerning = between(rng, 10, 18), between(rng, 0, 3)
    if narrow and wide and narrow.advance == wide.advance:
        space, kerning = wide.advance, 0
    elif stamps and not good and rng.random() < 0.35:
        space, kerning = between(rng, 22, 30), 0
        stamps = {character: _in_cell(stamp, space) for character, stamp in stamps.items()}
    tracking = pick(rng, (0, 0, -1.5, 2) if good else (0, 0, 0, 0, -2, -3, 3, 5, 10)) * rng.random()
    cents = (
        len(text) - 2 if text[-3:-2] in (".", ",") and text[-2:].isdecimal() and rng.random() < 0.03 else None
    )
    drawing = set_type(tokens, stamps, tracking, space, cents, (between(rng, 0.55, 0.8), 1), kerning=kerning)
    printer = presses.GOOD if good else presses.TILL if rng.random() < 0.3 else presses.PRESS
    drawing.ink = effects.apply(printer, drawing.ink, rng)
    if not good and len(drawing.marks) > 3 and rng.random() < 0.3:
        _lose_ink(drawing, rng)
    return drawing


def _type_case(font: Font, text: str, rng: Generator) -> dict[str, Stamp]:
    """A stamp for each character, with the habits of one printer."""
    stamps = font_stamps(font, text)
    if "-" in stamps and rng.random() < 0.3:
        stamps["-"] = font_stamp(font, pick(rng, "−–")) or stamps["-"]
    if "0" in stamps and rng.random() < (0.15 if len(text) > 1 else 0.05):
        stamps["0"] = _slashed(stamps["0"], rng)
    if "·" in text and (point := font_stamp(font, ".")):
        stamps["·"] = point._replace(
            top=round(between(rng, 2, 16)), advance=point.advance * between(rng, 0.6, 1)
        )
    if small := sorted(_FULL_SIZE.keys() & set(text)):
        size, lift = between(rng, 0.52, 0.72), between(rng, -1, 5)
        for character in small:
            if (character not in stamps or lift > 1) and (stamp := font_stamp(font, _FULL_SIZE[character])):
                stamps[character] = _shrunk(
                    stamp, size, -lift if character in RAISED else (1 - size) * DIGIT_HEIGHT
                )
    elif rng.random() < 0.05 and sum(map(str.isdecimal, text)) > 2:
        stamps |= _old_style(stamps, between(rng, 0.3, 1))
    return stamps


def _old_style(stamps: Mapping[str, Stamp], strength: float) -> dict[str, Stamp]:
    """Figures of which 0, 1 and 2 are as low as small letters, and five others hang below the line."""
    drop = 0.25 * strength
    low = {c: _shrunk(stamps[c], 1 - drop, drop * DIGIT_HEIGHT) for c in "012" if c in stamps}
    return low | {c: _shrunk(stamps[c], 1, drop * DIGIT_HEIGHT) for c in "34579" if c in stamps}


def _in_cell(stamp: Stamp, width: float) -> Stamp:
    """A character of a till, which gives each the same room."""
    ink = resized(stamp.ink, min(1, 0.85 * width / stamp.ink.shape[1]), 1)
    return Stamp(ink, int(width - ink.shape[1]) // 2, stamp.top, width)


def plain_line(tokens: Sequence[Token], font: Font, rng: Generator) -> Drawing:
    """`tokens` in a font, well printed."""
    drawing = set_type(tokens, font_stamps(font, "".join(token.character for token in tokens)))
    drawing.ink = effects.apply(presses.WEIGHTS, drawing.ink, rng)
    return drawing


def _slashed(zero: Stamp, rng: Generator) -> Stamp:
    height, width = zero.ink.shape
    reach = pick(rng, (0.05, 0.25, 0.33, 0.33)) * np.array([width, -height])
    middle = np.array([width - 1, height - 1]) / 2
    slash = effects.curve_mask(
        (height, width), [np.array([middle - reach, middle + reach])], pick(rng, (2, 3))
    )
    return zero._replace(ink=np.maximum(zero.ink, slash))


def _lose_ink(drawing: Drawing, rng: Generator) -> None:
    """A worn print head loses the point of an amount, or one side of a digit, or fades across the line."""
    luck, mark = rng.random(), drawing.marks[-3]
    if luck < 0.55 and mark.character in ".:":
        drawing.ink[:, int(mark.left) : int(mark.right) + 1] *= 0.5 * rng.random()
    elif luck < 0.8:
        mark = pick(rng, (*drawing.marks, drawing.marks[-1], drawing.marks[-1]))
        lost = round(between(rng, 0.1, 0.3) * min(mark.right - mark.left, 24))
        left = int(mark.right) - lost if rng.random() < 0.7 else int(mark.left)
        rows = pick(rng, (slice(None), slice(TOP + 7, BASELINE - 7)))
        drawing.ink[rows, left : left + lost] *= 0.25 * rng.random()
    else:
        drawing.ink *= (0.65 + 0.3 * effects.clouds((1, drawing.ink.shape[1]), rng, 1, 25)).clip(0.2, 1)
