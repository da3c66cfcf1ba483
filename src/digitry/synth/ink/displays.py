"""Lines on instruments: displays of segments or dots with their captions and frames, and counters."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import LETTERS
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink.drawing import (
    BASELINE,
    DIGIT_HEIGHT,
    HEIGHT,
    MARGIN,
    TOP,
    Drawing,
    Token,
    labelled,
    press,
    read_as_written,
    resized,
)
from digitry.synth.ink.drums import draw_drums, wheel_positions
from digitry.synth.ink.printing import font_stamps, set_type
from digitry.synth.ink.segments import DOTS, SEGMENTS, dot_stamps, segment_stamps
from digitry.synth.texts import Texts

_CAPTIONS = """
    kWh kWh kWh kW kVAh KWH MD MAX MIN HOLD AUTO DC AC kg g lb °C % V A Hz m³ PM AM SET T1 L1 L2 OK
    SYS DIA PULSE mmHg mmol/L /min MEM LITRES Total Price rpm Class Temp
""".split()  # noqa: SIM905

_FLAGS = ("T1", "T2", "L1", "L2", "L3", "A", "M", "R", "Y", "N", "+", "h", "m", "V")
_MESSAGES = "Err Er E E E F H C P Lo HI OL OFF FULL HEAt CAL rEF U".split()  # noqa: SIM905
_ROOM = 90
"""Blank columns at each end of a display, for its window and the panel around that."""


def display_text(texts: Texts, rng: Generator) -> list[Token]:
    """What a display shows: mostly a number, with places that are switched off, or else a message."""
    luck, text = rng.random(), texts.number(rng, 6).replace("/", "-").replace("+", "")
    if rng.random() < 0.6:
        text = texts.digits[0] * int(between(rng, 0, 3)) + texts.figures(int(between(rng, 2, 5)), rng)
        text += "." + texts.figures(pick(rng, (1, 1, 2)), rng) if rng.random() < 0.55 else ""
    short = texts.figures(pick(rng, (1, 1, 2)), rng) + pick(rng, ("", "." + texts.figures(1, rng)))
    if luck < 0.14:
        return labelled(" " * pick(rng, (1, 1, 2, 3))) + read_as_written(text if luck < 0.07 else short)
    if luck < 0.2:  # the minus has a place of its own
        return read_as_written("-") + labelled(" " * pick(rng, (1, 2, 2, 3, 4))) + read_as_written(short)
    if luck > 0.34 or texts.digits != DIGITS:
        return read_as_written(text)
    if luck < 0.24:
        unit = pick(rng, (".", ".", "°C", "°F", "°", " C", " H", " A", "h", " P"))
        return read_as_written(text) + labelled(".") if unit == "." else texts.tokens(short + unit)
    if luck < 0.28:
        mantissa = f"{texts.figures(1, rng)}.{texts.figures(pick(rng, (1, 2)), rng)}"
        return read_as_written(f"{mantissa}E{pick(rng, ('', '-'))}{texts.figures(pick(rng, (1, 1, 2)), rng)}")
    if luck < 0.29:
        return read_as_written("8" * pick(rng, (2, 3, 4, 5)))
    if luck < 0.3:
        return pick(rng, (labelled("   "), labelled("----", LETTERS)))
    code = pick(rng, ("", "", "", "-", " ")) + texts.figures(pick(rng, (1, 1, 2)), rng)
    message = pick(rng, _MESSAGES)
    return texts.tokens(message + code * (len(message) < 2 or rng.random() < 0.3))


def unlit_text(rng: Generator) -> list[Token]:
    """The ghosts of every segment, on a display that is switched off."""
    return labelled("".join("8" + "." * (rng.random() < 0.15) for _ in range(pick(rng, (3, 3, 4, 4, 5, 6)))))


def display_line(tokens: Sequence[Token], font: Font, rng: Generator, housed: bool = True) -> Drawing:
    """`tokens` on a seven-segment or dot-matrix display. If `housed`, it may have captions and a frame."""
    last_point = max((place for place, token in enumerate(tokens) if token.label == "."), default=None)
    plain = all(token.label.isdecimal() for token in tokens[(last_point or 0) + 1 :])
    small_from = last_point + 1 if last_point and plain and rng.random() < 0.35 else None
    characters = [token.character for token in tokens]
    dotted = rng.random() < 0.1 and set(characters) <= DOTS.keys()
    stamps = dot_stamps(characters, rng) if dotted else segment_stamps(characters, rng)
    if small_from and rng.random() < 0.3:  # smaller digits are decimals, whether or not a point shows
        stamps["."] = stamps["."]._replace(ink=stamps["."].ink * 0.5 * rng.random(), advance=0)
    drawing = set_type(
        tokens, stamps, 0, 0, small_from, (between(rng, 0.42, 0.85), pick(rng, (1, 1, 1, 1, 0))), _ROOM
    )
    if small_from is not None and drawing.marks[1:]:
        _fill_corner(drawing, small_from - len(tokens), font, rng)
    if rng.random() < 0.65:
        slant = between(rng, 0.03, 0.25) + 0.25 * rng.random() ** 4
        shear = np.array([[1, -slant, slant * HEIGHT / 2], [0, 1, 0]])
        drawing.ink = cv2.warpAffine(drawing.ink, shear, drawing.ink.shape[::-1])
        drawing.left, drawing.right = drawing.left - 14 * slant, drawing.right + 14 * slant
    if housed and len(tokens) > 1:
        _add_captions(drawing, font, rng)
    if housed and rng.random() < 0.55:
        _add_frame(drawing, rng)
    return drawing


def can_display(texts: Texts) -> bool:
    return set(texts.digits) <= SEGMENTS.keys()


def _caption(text: str, font: Font, size: float, rng: Generator) -> np.ndarray:
    line = set_type(labelled(text), font_stamps(font, text))
    ink = line.ink[TOP - 3 : BASELINE + 3, max(0, int(line.left) - 3) : int(line.right) + 3]
    return resized(1 - ink if rng.random() < 0.22 else ink, size * between(rng, 0.8, 1.3), size)


def icon(side: int, rng: Generator) -> np.ndarray:
    """A heart, a drop, an arrow or a battery: a small shape that is the same on both sides."""
    half = np.cumsum(rng.random((5, 2)) * (0.6, 0.4) - (0.25, 0), axis=0).clip(0.02, 1) * (0.5, 1)
    outline = (np.vstack([half, half[::-1] * (-1, 1)]) + np.array([0.5, 0])) * 47
    ink = cv2.drawContours(
        np.zeros((48, 48), np.float32), [outline.astype(np.int32)], 0, 1, pick(rng, (-1, -1, 5))
    )
    return resized(np.rot90(ink, pick(rng, (0, 1, 2))).copy(), side / 48, side / 48)


def _fill_corner(drawing: Drawing, first: int, font: Font, rng: Generator) -> None:
    """Small last digits, from mark `first` on, are often paler, and have the unit in the room above them."""
    left = int(drawing.marks[max(first, -len(drawing.marks))].left)
    drawing.ink[:, left:] *= between(rng, 0.35, 1.1)
    free = int(drawing.ink[TOP:, left:].any(axis=1).argmax())
    if free > 9 and rng.random() < 0.6:
        unit = _caption(pick(rng, _CAPTIONS), font, between(rng, 0.2, (free + 1) / 38), rng)[:, :40]
        press(drawing.ink, unit, left + between(rng, -2, 5), TOP + free - 1 - len(unit))
        drawing.right = max(drawing.right, left + unit.shape[1] * rng.random())


def _add_captions(drawing: Drawing, font: Font, rng: Generator) -> None:
    """Small words after, before, above and below the digits."""
    for side, chance in (("after", 0.4), ("before", 0.18), ("above", 0.25), ("below", 0.25)):
        if rng.random() >= chance:
            continue
        text = pick(rng, _CAPTIONS)
        beside = side in ("after", "before")
        ink = _caption(text, font, between(rng, 0.22, 0.6 if beside and text.isalpha() else 0.4), rng)
        ink = ink[:, : int(between(rng, 8, 60))] if beside else ink
        if beside and rng.random() < 0.15:
            ink = icon(int(between(rng, 8, 18)), rng)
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
    left = max(0, int(drawing.left - between(rng, 2, pick(rng, (24, 24, 80)))))
    right = int(drawing.right + between(rng, 2, 24))
    if rng.random() < 0.5:  # the shadow of the rim
        ink[top : top + 8] += np.linspace(between(rng, 0.2, 1), 0, 8, dtype=np.float32)[:, None]
    ink[:top] = ink[bottom:] = ink[:, :left] = ink[:, right:] = between(rng, pick(rng, (-2, -2, -2, -8)), 2.5)
    if rng.random() < 0.5:
        cv2.rectangle(ink, (left, top), (right, bottom), between(rng, -2, 2), pick(rng, (1, 2, 3)))


def counter_line(texts: Texts, font: Font, rng: Generator, alone: bool = False) -> Drawing:
    """The drums of a meter, often caught while they turn. `alone`: a single wheel."""
    wheels = 1 if alone else pick(rng, (3, 4, 4, 5, 5, 5, 6, 7))
    zeros = int(rng.random() ** 2 * wheels)
    nines = min(pick(rng, (0, 0, 0, 0, 0, 1, 1, 2, 3)), wheels - 1)
    count = int(texts.figures(max(1, wheels - zeros - nines), rng) + "9" * nines)
    roll = rng.random() if rng.random() < (0.25 if alone else 0.8) else 0.0
    positions = np.array(wheel_positions(count + roll, wheels)) + rng.normal(0, between(rng, 0, 0.05), wheels)
    if not alone and rng.random() < 0.25:  # worn gears; also more wheels to learn from that are halfway
        positions += (rng.random(wheels) < 0.4) * rng.uniform(-0.5, 0.5, wheels)
    if nines and rng.random() < 0.3:  # the wheel before the nines has begun its turn early
        positions[-nines - 1] = np.floor(positions[-nines - 1] + 0.1) + between(rng, 0.2, 0.85)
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
    stamps, width = font_stamps(font, DIGITS), between(rng, 15, 26)
    across = width / stamps["0"].ink.shape[1]
    digits = {
        digit: cv2.resize(stamp.ink, (max(2, round(stamp.ink.shape[1] * across)), DIGIT_HEIGHT))
        for digit, stamp in stamps.items()
    }
    return draw_drums(positions, digits, rng, decimals)
