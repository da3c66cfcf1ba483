"""Characters of electronic displays and pin printers: seven segments, and five by seven dots.

Each call invents a display and returns its characters as stamps, so one line keeps one style.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth.effects import between, grain, pick
from digitry.synth.ink.drawing import DIGIT_HEIGHT, Stamp

# Segments go clockwise from the top, a to f, and g is the middle. Some characters have several forms.
SEGMENTS = {
    "0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg",
    "6": "acdefg acdefg acdefg cdefg", "7": "abc abcf", "8": "abcdefg", "9": "abcdfg abcdfg abcdfg abcfg",
    "A": "abcefg", "B": "cdefg", "C": "adef", "D": "bcdeg", "E": "adefg", "F": "aefg",
    "H": "bcefg", "L": "def", "P": "abefg", "U": "bcdef", "h": "cefg", "n": "ceg", "r": "eg", "t": "defg",
    "O": "abcdef", "I": "ef", "o": "cdeg", "°": "abfg", "-": "g", " ": "",
}  # fmt: skip

# Seven rows of five dots, each row a digit in base 32.
DOTS = {
    "0": "ehhhhhe ehjlphe ehjlphe 4ahhha4 ehhlhhe 6999996 vhhhhhv",
    "1": "4c4444e 4c4444e 4ck444v 4c44444 c44444e 26a2222",
    "2": "eh1248v eh168gv eh1eggv u11eggv v11vggv",
    "3": "v2421he eh161he u11e11u v1261he v11f11v",
    "4": "26aiv22 26aiv22 hhhv111 8aaiv22 359hv11",
    "5": "vgu11he vggu11u vgmp1he vggv11v",
    "6": "68guhhe ehguhhe egguhhe 78guhhe vggvhhv",
    "7": "v124888 v124444 vh12444 v1248gg v112444",
    "8": "ehhehhe ehhehhe vhhvhhv",
    "9": "ehhf12c ehhf1he ehhf11e ehhf12s vhhv11v",
    ".": "00000cc 0000004 0000066", ",": "0000c48 0000448", ":": "0cc0cc0 0040040",
    "-": "000v000 000e000", "+": "044v440", "/": "01248g0 11248gg", " ": "0000000",
    "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "sihhhis", "E": "vgguggv", "F": "vgguggg",
    "M": "hrllhhh", "R": "uhhukih", "T": "v444444", "V": "hhhhha4", "W": "hhhllla", "X": "hha4ahh",
    "g": "0fhhf1e", "h": "ggmphhh", "k": "ggikoki", "m": "00qllhh",
    "$": "4fke5u4", "%": "op248j3", "#": "aavavaa", "*": "04lel40", "=": "00v0v00",
}  # fmt: skip

_FINE = 4
"""Shapes are drawn this many times too large and then shrunk, for smooth edges."""


def _segment_masks(width: int, thick: float, rng: Generator) -> np.ndarray:
    """The seven segments of one display, each alone on a cell: (7, DIGIT_HEIGHT, width)."""
    height = DIGIT_HEIGHT
    upright = min(thick * between(rng, 0.75, 1.4), width * 0.32)
    gap = pick(rng, (-0.4, 0.2, 0.4, 0.7, 1.1)) * between(rng, 0.7, 1.3)
    # How far towards the outer edge the tips lie: 0 makes hexagons, 1 makes trapezoids that meet in a mitre.
    mitre = pick(rng, (0, 0, 0.5, 1, 1))
    x0, x1 = upright / 2, width - upright / 2
    y0, y1, y2 = thick / 2, height * between(rng, 0.46, 0.52), height - thick / 2

    def across(y: float, out: int) -> list[tuple[float, float]]:
        reach = mitre * abs(out) * x0
        left, right, tip = x0 + gap - reach, x1 - gap + reach, y + out * mitre * y0
        upper, lower = (x0 + reach * out * side for side in (1, -1))
        return [
            (left, tip), (left + upper, y - y0), (right - upper, y - y0),
            (right, tip), (right - lower, y + y0), (left + lower, y + y0),
        ]  # fmt: skip

    def down(x: float, out: int, end: float) -> list[tuple[float, float]]:
        way = 1 if end > y1 else -1
        inner, outer = y1 + way * gap, end + way * (mitre * y0 - gap)
        left, right = (y0 * (1 + mitre * out * side) for side in (1, -1))
        return [
            (x, inner), (x - x0, inner + way * y0), (x - x0, outer - way * left),
            (x + out * mitre * x0, outer), (x + x0, outer - way * right), (x + x0, inner + way * y0),
        ]  # fmt: skip

    shapes = [
        across(y0, -1), down(x1, 1, y0), down(x1, 1, y2), across(y2, 1),
        down(x0, -1, y2), down(x0, -1, y0), across(y1, 0),
    ]  # fmt: skip
    sheet = np.zeros((7, height * _FINE, width * _FINE), np.uint8)
    for cell, corners in zip(sheet, (np.array(shapes) * _FINE - 0.5).round().astype(np.int32), strict=True):
        cv2.fillConvexPoly(cell, corners, 255)
    masks = cv2.resize(sheet.reshape(-1, width * _FINE), (width, 7 * height), interpolation=cv2.INTER_AREA)
    masks = masks.reshape(7, height, width) * np.float32(1 / 255)
    if rng.random() < 0.4:
        radius = between(rng, 2, min(7, width / 2))
        y, x = (np.maximum(abs(np.arange(n) + 0.5 - n / 2) - n / 2 + radius, 0) for n in (height, width))
        masks *= (radius + 0.5 - np.hypot(y[:, None], x)).clip(0, 1)
    return masks


def segment_stamps(characters: Iterable[str], rng: Generator) -> dict[str, Stamp]:
    """Upright characters of one seven-segment display. Each may be in `SEGMENTS`, or one of `.,:`."""
    width = int(between(rng, 12, 23))
    thick = between(rng, 1.7, 4) if rng.random() < 0.65 else between(rng, 4, 6.2)
    masks = _segment_masks(width, thick, rng).reshape(7, -1)
    space = between(rng, 2, 12)
    ghost = between(rng, 0.03, 0.33) if rng.random() < 0.3 else 0.0
    strength = np.ones(7, np.float32)
    if rng.random() < 0.25:  # seen from the side, bars of one direction fade
        strength[pick(rng, ([0, 3, 6], [1, 2, 4, 5]))] = between(rng, 0.3, 0.9)
    side = max(2, round(thick * between(rng, 0.5, 1.25) + 0.4))
    dot = np.full((side, side), min(1, between(rng, 0.6, 1.5)), np.float32)
    # Most displays squeeze the point into the gap that every two digits have between them, or under it.
    room = 0.0 if rng.random() < 0.8 else between(rng, side * 0.6, side + 6)
    drop = between(rng, 0, 3) + 0.5 * max(0.0, side - room - space)
    dot_left, dot_top = round((room - space - side) / 2), DIGIT_HEIGHT - side + int(drop)
    stamps = {}
    for character in dict.fromkeys(characters):
        if character == ".":
            stamps["."] = Stamp(dot, dot_left, dot_top, room)
        elif character == ",":
            tail = np.tril(np.ones((side + 2, side), np.float32))[::-1]
            stamps[","] = Stamp(np.vstack([dot, tail]), dot_left, dot_top, room)
        elif character == ":":
            colon = np.vstack([dot, np.zeros((int(between(rng, 11, 16)) - side, side), np.float32), dot])
            stamps[":"] = Stamp(colon, 0, (DIGIT_HEIGHT - len(colon)) // 2, side + space)
        else:
            lit = pick(rng, SEGMENTS[character].split() or [""])
            levels = np.array([1 if name in lit else ghost for name in "abcdefg"], np.float32)
            levels *= strength * (1 + 0.05 * grain((1, 7), rng)[0])
            ink = np.minimum(levels @ masks, 1).reshape(DIGIT_HEIGHT, width)
            stamps[character] = Stamp(ink, 0, 0, width + space)
    return stamps


def dot_stamps(characters: Iterable[str], rng: Generator) -> dict[str, Stamp]:
    """Characters of one dot-matrix display or printer. Each must be in `DOTS`."""
    step = pick(rng, (3, 4, 4, 5))
    y, x = np.abs(np.linspace(-0.8, 0.8, 5))[:, None], np.abs(np.linspace(-1, 1, 2 * step + 1)[1::2])
    reach = np.hypot(y, x) if rng.random() < 0.6 else np.maximum(y, x)
    dot = (2.5 * (between(rng, 0.85, 1.7) - reach)).clip(0, 1).astype(np.float32)
    ghost = between(rng, 0.03, 0.2) if rng.random() < 0.15 else 0.0
    advance = step * between(rng, 5.7, 7.2)
    stamps = {}
    for character in dict.fromkeys(characters):
        rows = np.array([int(row, 32) for row in pick(rng, DOTS[character].split())])
        lit = np.maximum((rows[:, None] >> np.arange(4, -1, -1)) & 1, ghost).astype(np.float32)
        ink = (lit[:, None, :, None] * dot[:, None]).reshape(35, 5 * step)
        stamps[character] = Stamp(cv2.resize(ink, (5 * step, DIGIT_HEIGHT)), 0, 0, advance)
    return stamps
