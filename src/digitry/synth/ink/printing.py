"""Printed lines: type from fonts, till printers, signs, displays and counters."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import BREAK
from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.fonts import faces
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink.drawing import (
    BASELINE,
    DIGIT_HEIGHT,
    HEIGHT,
    MARGIN,
    TOP,
    Drawing,
    Mark,
    Stamp,
    blank,
    press,
)
from digitry.synth.ink.drums import draw_drums, wheel_positions
from digitry.synth.ink.segments import DOTS, SEGMENTS, dot_stamps, segment_stamps
from digitry.synth.texts import Texts, Token, passed_over, read_as_written

_CAPTIONS = """
    kWh kWh kWh kW kVAh KWH MD MAX MIN HOLD AUTO DC AC kg g lb °C % V A Hz m³ PM AM SET T1 L1 L2 OK
""".split()  # noqa: SIM905

_FLAGS = ("T1", "T2", "L1", "L2", "L3", "A", "M", "R", "Y", "N", "+", "h", "m", "V")


@lru_cache(maxsize=40_000)
def font_stamp(font: Font, character: str) -> Stamp | None:
    """A font's character at the size of a drawing."""
    glyph, scale = font.glyph(character), DIGIT_HEIGHT / faces.HEIGHT
    if glyph is None:
        return None
    ink = _resized(glyph.ink * np.float32(1 / 255), scale, scale)
    return Stamp(ink, round(glyph.left * scale), round(glyph.top * scale), glyph.advance * scale)


def _resized(ink: np.ndarray, across: float, down: float) -> np.ndarray:
    size = (max(1, round(ink.shape[1] * across)), max(1, round(ink.shape[0] * down)))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)


def _font_stamps(font: Font, characters: str) -> dict[str, Stamp]:
    return {character: stamp for character in characters if (stamp := font_stamp(font, character))}


def set_type(
    tokens: Sequence[Token],
    stamps: Mapping[str, Stamp],
    tracking: float = 0.0,
    space: float = 14.0,
    small_from: int | None = None,
    small: tuple[float, float] = (0.65, 1.0),
    room: int = 0,
) -> Drawing:
    """Stamps in a row. Tokens from `small_from` on shrink by `small[0]`; `small[1]` is 0 at the top, 1 below.

    `room` leaves more blank columns at each end.
    """
    placed, marks, x = [], [], float(MARGIN + room)
    for place, (character, label) in enumerate(tokens):
        stamp = stamps.get(character)
        if stamp is None:
            marks += [Mark(BREAK, x, x + space)] if label == BREAK else []
            x += (space + tracking) * (character == " ")
            continue
        if small_from is not None and place >= small_from:
            size, low = small
            top = round(stamp.top * size + low * (1 - size) * DIGIT_HEIGHT)
            stamp = Stamp(
                _resized(stamp.ink, size, size), round(stamp.left * size), top, stamp.advance * size
            )
        left = x + stamp.left
        placed.append((stamp.ink, left, TOP + stamp.top))
        marks += [Mark(label, left, left + stamp.ink.shape[1])] if label else []
        x += stamp.advance + tracking
    right = max((left + shape.shape[1] for shape, left, _ in placed), default=x + 16)
    ink = blank(right + MARGIN + room)
    for shape, left, top in placed:
        press(ink, shape, left, top)
    return Drawing(ink, placed[0][1] if placed else MARGIN, right, marks)


def print_line(tokens: Sequence[Token], font: Font, rng: Generator) -> Drawing:
    """`tokens` in a font, as a press, a till or a sign maker would set them."""
    text = "".join(token.character for token in tokens)
    if rng.random() < 0.12 and set(text) <= DOTS.keys():
        drawing = set_type(tokens, dot_stamps(text, rng))
        drawing.ink = effects.apply(_PINS, drawing.ink, rng)
        return drawing
    stamps = _font_stamps(font, text)
    if "-" in stamps and rng.random() < 0.3:
        stamps["-"] = font_stamp(font, pick(rng, "−–")) or stamps["-"]
    if "0" in stamps and rng.random() < (0.15 if len(text) > 1 else 0.05):
        stamps["0"] = _slashed(stamps["0"], rng)
    space = between(rng, 11, 19)
    if stamps and rng.random() < 0.3:
        space = max(stamp.ink.shape[1] for stamp in stamps.values()) * between(rng, 1.05, 1.3)
        stamps = {
            c: s._replace(left=int(space - s.ink.shape[1]) // 2, advance=space) for c, s in stamps.items()
        }
    tracking = pick(rng, (0, 0, 0, 0, -2, -3, 3, 5, 12)) * rng.random()
    cents = len(text) - 2 if text[-3:-2] in (".", ",") and rng.random() < 0.05 else None
    drawing = set_type(tokens, stamps, tracking, space, cents, (between(rng, 0.55, 0.8), pick(rng, (0, 1))))
    drawing.ink = effects.apply(_TILL if drawing.marks and rng.random() < 0.22 else _PRESS, drawing.ink, rng)
    if len(drawing.marks) > 3 and rng.random() < 0.25:
        _lose_ink(drawing, rng)
    if rng.random() < 0.07:
        _pen_mark(drawing, rng)
    return drawing


def plain_line(tokens: Sequence[Token], font: Font, rng: Generator) -> Drawing:
    """`tokens` in a font, well printed."""
    drawing = set_type(tokens, _font_stamps(font, "".join(token.character for token in tokens)))
    drawing.ink = effects.apply(((0.3, _reweigh), (0.2, _fatten)), drawing.ink, rng)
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
        lost = round(between(rng, 0.1, 0.3) * (mark.right - mark.left))
        left = int(mark.right) - lost if rng.random() < 0.7 else int(mark.left)
        rows = pick(rng, (slice(None), slice(TOP + 7, BASELINE - 7)))
        drawing.ink[rows, left : left + lost] *= 0.25 * rng.random()
    else:
        drawing.ink *= (0.65 + 0.3 * effects.clouds((1, drawing.ink.shape[1]), rng, 1, 25)).clip(0.2, 1)


def _pen_mark(drawing: Drawing, rng: Generator) -> None:
    """An underline, or the tick or ring of someone who checked the figure."""
    along = np.linspace(0, 1, 9)
    x = drawing.left - 8 + along * (drawing.right - drawing.left + 16)
    if rng.random() < 0.5:
        y = np.full(9, BASELINE + between(rng, 1, 7))
    else:
        y = np.polyval(np.polyfit((0, 0.5, 1), rng.uniform(TOP - 6, BASELINE + 8, 3), 2), along)
    line = effects.curve_mask(drawing.ink.shape, [np.c_[x, y]], pick(rng, (1, 2, 2, 3)))
    np.maximum(drawing.ink, line * between(rng, 0.5, 1.2), out=drawing.ink)


def _reweigh(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Bolder, or lighter without losing the hairlines."""
    soft = cv2.blur(ink, (3, 3))
    if rng.random() < 0.55:
        return np.minimum(soft * between(rng, 1.3, 4), 1)
    return ink * soft * soft


def _thin(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Every stroke pared down to its ridge, as a till prints it with one row of dots."""
    soft = cv2.blur(cv2.blur(ink, (3, 3)), (5, 5))
    return (9 * (soft / (cv2.dilate(soft, np.ones((3, 3), np.uint8)) + 0.02) - 0.76)).clip(0, 1) * (ink > 0.3)


def _fatten(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The heavy figures of signs, and of tills that strike twice."""
    return cv2.dilate(ink, np.ones(pick(rng, ((1, 3), (1, 4), (2, 3), (3, 3), (3, 4))), np.uint8))


def _starve(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A weak print head or a dry ribbon: strokes of one direction all but vanish."""
    kept = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(pick(rng, ((6, 1), (6, 1), (1, 6))), np.uint8))
    return kept + between(rng, 0.15, 0.55) * (ink - kept)


def _dead_dots(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Columns or rows that did not print at all."""
    for _ in range(ink.shape[1] // 40):
        left = int(rng.random() * ink.shape[1])
        ink[:, left : left + int(between(rng, 1, 5.5))] *= 0.3 * rng.random()
    if rng.random() < 0.2:
        top = int(between(rng, TOP, BASELINE))
        ink[top : top + pick(rng, (1, 2, 3))] *= 0.4 * rng.random()
    return ink


def _bitmap(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The coarse dots of a till printer or a small screen."""
    across, down = between(rng, 0.33, 0.6), between(rng, 0.28, 0.6)
    dots = _resized(ink, across, down)
    dots = (dots > between(rng, 0.25, 0.5) * dots.max()).astype(np.float32)
    coarse = cv2.resize(dots, ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if rng.random() < 0.3:
        coarse *= 0.6 - 0.4 * np.cos(2 * np.pi * (np.arange(HEIGHT)[:, None] + 0.5) * len(dots) / HEIGHT)
    return coarse


def _roughen(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The ragged edges and breaks of a poor scan."""
    rough = cv2.blur(ink, (3, 3)) * (1 + between(rng, 0.15, 0.4) * effects.clouds(ink.shape, rng, 2.5))
    return (4 * (rough - between(rng, 0.2, 0.45) * ink.max())).clip(0, 1)


def _outline(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Figures with a rim of another tone."""
    rim = cv2.dilate(ink, np.ones(pick(rng, ((3, 3), (5, 5))), np.uint8)) - ink
    body, edge = pick(rng, ((1, -0.6), (0.4, 1), (0, 1)))
    return body * ink + edge * rim


_PRESS: effects.Scene = (
    (0.35, _reweigh),
    (0.1, _fatten),
    (0.2, _bitmap),
    (0.12, _roughen),
    (0.08, _starve),
    (0.12, effects.drop_columns),
    (0.1, _dead_dots),
    (0.025, _outline),
)
_TILL: effects.Scene = (
    (0.55, _thin),
    (0.25, _fatten),
    (0.7, _bitmap),
    (0.3, _starve),
    (0.35, effects.drop_columns),
    (0.25, _dead_dots),
    (0.25, _roughen),
)
_PINS: effects.Scene = ((0.2, _fatten), (0.15, _starve), (0.2, effects.drop_columns), (0.1, _dead_dots))


def display_line(texts: Texts, font: Font, rng: Generator, alone: bool = False) -> Drawing:
    """A seven-segment or dot-matrix display, with its captions and its frame. `alone`: a single digit."""
    text = texts.figures(1, rng) if alone else texts.number(rng, 6)
    if not alone and rng.random() < 0.55:
        text = texts.digits[0] * int(between(rng, 0, 3)) + texts.figures(int(between(rng, 2, 5)), rng)
        text += "." + texts.figures(pick(rng, (1, 1, 1, 2)), rng) if rng.random() < 0.6 else ""
    tokens = read_as_written(text.replace("/", "-").replace("+", ""))
    last_point = max((place for place, token in enumerate(tokens) if token.character == "."), default=None)
    small_from = last_point + 1 if last_point and rng.random() < 0.4 else None
    if not alone:
        luck = rng.random()
        if luck < 0.15:  # places that are switched off
            tokens = passed_over(" " * pick(rng, (1, 1, 2))) + tokens
        elif luck < 0.19 and texts.digits == DIGITS:
            tokens += passed_over(pick(rng, (".", ".", "°C", "°F", "°", " C", " H", " A", "h", " P")))
        elif luck < 0.205 and texts.digits == DIGITS:
            tokens, small_from = passed_over(pick(rng, ("Err", "----", "   ", "  ", "FULL", "HEAt"))), None
    characters = [token.character for token in tokens]
    dotted = rng.random() < 0.1 and set(characters) <= DOTS.keys()
    stamps = dot_stamps(characters, rng) if dotted else segment_stamps(characters, rng)
    if small_from and rng.random() < 0.3:  # smaller digits are decimals, whether or not a point shows
        stamps["."] = stamps["."]._replace(ink=stamps["."].ink * 0.5 * rng.random(), advance=0)
    drawing = set_type(
        tokens, stamps, 0, 0, small_from, (between(rng, 0.42, 0.85), pick(rng, (1, 1, 1, 1, 0))), 50
    )
    if small_from is not None and drawing.marks[1:]:
        _fill_corner(drawing, small_from - len(text), font, rng)
    if rng.random() < 0.65:
        slant = between(rng, 0.03, 0.25) + 0.25 * rng.random() ** 4
        shear = np.array([[1, -slant, slant * HEIGHT / 2], [0, 1, 0]])
        drawing.ink = cv2.warpAffine(drawing.ink, shear, drawing.ink.shape[::-1])
        drawing.left, drawing.right = drawing.left - 14 * slant, drawing.right + 14 * slant
    if not alone:
        _add_captions(drawing, texts, font, rng)
    if rng.random() < 0.55:
        _add_frame(drawing, rng)
    return drawing


def can_display(texts: Texts) -> bool:
    return set(texts.digits) <= SEGMENTS.keys()


def _caption(text: str, font: Font, size: float, rng: Generator) -> np.ndarray:
    line = set_type(passed_over(text), _font_stamps(font, text))
    ink = line.ink[TOP - 3 : BASELINE + 3, max(0, int(line.left) - 3) : int(line.right) + 3]
    return _resized(1 - ink if rng.random() < 0.22 else ink, size * between(rng, 0.8, 1.3), size)


def _fill_corner(drawing: Drawing, first: int, font: Font, rng: Generator) -> None:
    """Small last digits, from mark `first` on, are often paler, and have the unit in the room above them."""
    left = int(drawing.marks[max(first, -len(drawing.marks))].left)
    drawing.ink[:, left:] *= between(rng, 0.35, 1.1)
    free = int(drawing.ink[TOP:, left:].any(axis=1).argmax())
    if free > 9 and rng.random() < 0.6:
        unit = _caption(pick(rng, _CAPTIONS), font, between(rng, 0.2, (free + 1) / 38), rng)[:, :40]
        press(drawing.ink, unit, left + between(rng, -2, 5), TOP + free - 1 - len(unit))
        drawing.right = max(drawing.right, left + unit.shape[1] * rng.random())


def _add_captions(drawing: Drawing, texts: Texts, font: Font, rng: Generator) -> None:
    """Small words after, before, above and below the digits."""
    for side, chance in (("after", 0.4), ("before", 0.18), ("above", 0.25), ("below", 0.25)):
        if rng.random() >= chance:
            continue
        text = pick(rng, _CAPTIONS) if rng.random() < 0.7 else texts.word(rng)
        beside = side in ("after", "before")
        ink = _caption(text, font, between(rng, 0.22, 0.6 if beside and text.isalpha() else 0.4), rng)
        ink = ink[:, : int(between(rng, 8, 60))] if beside else ink
        if beside and len(ink) < 19 and rng.random() < 0.35:  # a column of flags
            lower = _caption(pick(rng, _FLAGS), font, between(rng, 0.3, 0.45), rng)
            ink = np.vstack(
                [np.pad(part, ((0, 2), (0, 200)))[:, : max(ink.shape[1], 12)] for part in (ink, lower)]
            )
        height, width = ink.shape
        gap, y = between(rng, 1, 9), TOP - 3 + rng.random() * (DIGIT_HEIGHT + 6 - height)
        x = between(rng, drawing.left - 20, drawing.right)
        if side == "after":
            x, drawing.right = drawing.right + gap, drawing.right + gap + width * rng.random()
        elif side == "before":
            x, drawing.left = drawing.left - gap - width, drawing.left - gap - width * rng.random()
        else:
            y = TOP - height - gap / 2 if side == "above" else BASELINE + gap / 2
        press(drawing.ink, ink * between(rng, 0.6, 1.2), x, y)


def _add_frame(drawing: Drawing, rng: Generator) -> None:
    """The display's housing, which may have far more contrast than its digits."""
    ink = drawing.ink
    top, bottom = int(TOP - between(rng, 2, 16)), int(BASELINE + between(rng, 2, 16))
    left, right = max(0, int(drawing.left - between(rng, 2, 24))), int(drawing.right + between(rng, 2, 24))
    if rng.random() < 0.5:  # the shadow of the rim
        ink[top : top + 8] += np.linspace(between(rng, 0.2, 1), 0, 8, dtype=np.float32)[:, None]
    ink[:top] = ink[bottom:] = ink[:, :left] = ink[:, right:] = between(rng, -2, 2.5)
    if rng.random() < 0.5:
        cv2.rectangle(ink, (left, top), (right, bottom), between(rng, -2, 2), pick(rng, (1, 2, 3)))


def counter_line(texts: Texts, font: Font, rng: Generator, alone: bool = False) -> Drawing:
    """The drums of a meter, often caught while they turn. `alone`: a single wheel."""
    wheels = 1 if alone else pick(rng, (3, 4, 4, 5, 5, 6))
    zeros = int(rng.random() ** 2 * wheels)
    nines = min(pick(rng, (0, 0, 0, 0, 0, 1, 1, 2, 3)), wheels - 1)
    count = int(texts.figures(max(1, wheels - zeros - nines), rng) + "9" * nines)
    roll = rng.random() if rng.random() < (0.25 if alone else 0.8) else 0.0
    positions = np.array(wheel_positions(count + roll, wheels)) + rng.normal(0, between(rng, 0, 0.05), wheels)
    if not alone and rng.random() < 0.25:  # worn gears; also more wheels to learn from that are halfway
        positions += (rng.random(wheels) < 0.4) * rng.uniform(-0.5, 0.5, wheels)
    drawing = counter(positions.tolist(), font, rng, pick(rng, (0, 0, 0, 0, 0, 1, 2, 3)) % wheels)
    if not alone and rng.random() < 0.3:
        _label_dial(drawing, font, rng)
    return drawing


def _label_dial(drawing: Drawing, font: Font, rng: Generator) -> None:
    """The class mark before a counter's window and the unit after it."""
    for before, text in ((True, pick(rng, "VHABR")), (False, pick(rng, ("m³", "m³", "kWh", "x")))):
        word = _caption(text, font, between(rng, 0.3, 0.6), rng)[:, : MARGIN - 2]
        left = MARGIN - word.shape[1] if before else drawing.ink.shape[1] - MARGIN + 1
        top = int(between(rng, TOP, BASELINE - len(word)))
        under = drawing.ink[top : top + len(word), left : left + word.shape[1]]
        under += word * (-1 if under.mean() > 0.5 else 1)
        if rng.random() < 0.7:
            drawing.left, drawing.right = min(drawing.left, left), max(drawing.right, left + word.shape[1])


def counter(positions: Sequence[float], font: Font, rng: Generator, decimals: int = 0) -> Drawing:
    """Drums at `positions`, with the digits of `font`."""
    stamps, width = _font_stamps(font, DIGITS), between(rng, 15, 26)
    across = width / stamps["0"].ink.shape[1]
    digits = {
        digit: cv2.resize(stamp.ink, (max(2, round(stamp.ink.shape[1] * across)), DIGIT_HEIGHT))
        for digit, stamp in stamps.items()
    }
    return draw_drums(positions, digits, rng, decimals)
