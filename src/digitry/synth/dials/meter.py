"""A whole water meter at any reading, to try watching on. Nothing is trained on it."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.synth.dials.faces import direction, draw_needle
from digitry.synth.dials.needles import Part, disc, mirrored
from digitry.synth.ink.drums import wheel_positions

WIDTH, HEIGHT = 480, 360
WHEELS, WHEEL_WIDTH, PITCH, WINDOW = 5, 38, 44, 52
LEFT, TOP = 135, 92
CROP = (LEFT - 8, TOP - 8, WHEELS * WHEEL_WIDTH + 16, WINDOW + 16)
RADIUS, AXLES = 38, (338 + 222j, 240 + 258j, 142 + 222j)
DIALS = [(int(axle.real) - 42, int(axle.imag) - 42, 85, 85) for axle in AXLES]
"""The boxes of the tenths, the hundredths and the thousandths."""
NEEDLE = [Part(outline, (200, 45, 40)) for outline in (mirrored(0.85 + 0.02j, 0.2j), disc(0.26))]


@cache
def _plate(serial: str) -> np.ndarray:
    plate = Image.new("RGB", (WIDTH, HEIGHT), (70, 66, 60))
    draw = ImageDraw.Draw(plate)

    def write(text: str, at: complex, size: int) -> None:
        draw.text((at.real, at.imag), text, (30, 30, 30), ImageFont.load_default(size), "mm")

    draw.ellipse((56, -4, 424, 364), (222, 222, 214), (150, 120, 60), 10)
    draw.rectangle((LEFT - 3, TOP - 3, LEFT + WHEELS * WHEEL_WIDTH + 2, TOP + WINDOW + 2), (40, 40, 40))
    for text, at, size in (serial, 240 + 56j, 17), ("m3", 356 + 122j, 22), ("Qn 2.5  PN 16", 240 + 172j, 14):
        write(text, at, size)
    for axle in AXLES:
        draw.circle((axle.real, axle.imag), RADIUS + 1, outline=(30, 30, 30))
        for digit in range(10):
            tick = axle + direction(digit) * np.array([RADIUS - 4, RADIUS])
            draw.line(tick.view(float).round().tolist(), (30, 30, 30), 2)
            write(str(digit), axle + direction(digit) * (RADIUS - 11), 13)
    return np.asarray(plate)


@cache
def _drum() -> np.ndarray:
    """The digits 9, 0, 1 … 9, 0, 1 in a column."""
    drum = Image.new("RGB", (WHEEL_WIDTH - 4, 13 * PITCH), (235, 235, 228))
    for place in range(13):
        middle = drum.width / 2, (place + 0.5) * PITCH
        ImageDraw.Draw(drum).text(
            middle, str((place - 1) % 10), (20, 20, 20), ImageFont.load_default(44), "mm"
        )
    return np.asarray(drum)


def water_meter(value: float, serial: str = "No 73920561", resting: bool = False) -> np.ndarray:
    """An RGB picture. The last wheel turns steadily, unless it is `resting` until the first dial nears 0."""
    picture = _plate(serial).copy()
    positions = wheel_positions(10 * value, WHEELS + 1)[:-1] if resting else wheel_positions(value, WHEELS)
    for place, position in enumerate(positions):
        size, left = (WHEEL_WIDTH - 4, WINDOW), LEFT + place * WHEEL_WIDTH + 2
        middle = (size[0] - 1) / 2, (position + 1.5) * PITCH
        picture[TOP : TOP + WINDOW, left : left + size[0]] = cv2.getRectSubPix(_drum(), size, middle)
    for place, axle in enumerate(AXLES, 1):
        draw_needle(picture, NEEDLE, axle, RADIUS, value * 10**place % 10)
    return picture
