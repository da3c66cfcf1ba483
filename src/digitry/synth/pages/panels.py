"""The faces of instruments, and scenes with no writing at all."""

import cv2
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.ink.displays import counter_line, display_line, display_text, icon
from digitry.synth.ink.drawing import DIGIT_HEIGHT, press, read_as_written
from digitry.synth.ink.printing import set_type
from digitry.synth.pages import clutter
from digitry.synth.pages.scribe import TEXTS, Scribe
from digitry.synth.pages.sheet import SIDE, USUAL_HEIGHT, Sheet, Style, area, scaled

Reach = tuple[float, float]
"""The right edge of what was drawn, and its height."""


def things(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """No writing at all."""
    luck = rng.random()
    if luck < 0.65:
        sheet.ink[:] = clutter.lumps(sheet.ink.shape, rng)
    if luck < 0.85:
        clutter.hardware(sheet.ink, rng, int(between(rng, 5, 80)))
    clutter.dirt(sheet.ink, rng, int(between(rng, 0, 150)))


def panel(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """Counters and displays, closely surrounded by labels, dials and logos."""
    clutter.hardware(sheet.ink, rng, int(between(rng, 0, 30)))
    if rng.random() < 0.5:
        centre, radius = (SIDE // 2, SIDE // 2), int(between(rng, 260, 400))
        cv2.circle(sheet.ink, centre, radius, 0, -1)
        cv2.circle(sheet.ink, centre, radius, rng.random(), int(between(rng, 3, 30)))
    else:
        sheet.ink *= 0 if rng.random() < 0.7 else 0.3
    y = between(rng, 0, 40)
    while y < SIDE:
        x, luck = between(rng, 0, 160), rng.random()
        fill = _meter if luck < 0.42 else _label if luck < 0.72 else _ornament
        height = USUAL_HEIGHT * 2 ** (between(rng, -0.2, 0.5) if luck < 0.42 else between(rng, -0.8, 0.4))
        tallest = 0.0
        while x < SIDE - 120:
            x, tall = fill(sheet, scribe, x, y, height, rng)
            x, tallest = x + between(rng, 30, 200), max(tallest, tall)
        y += tallest + between(rng, 1, 14)
    if rng.random() < 0.3:
        sheet.ink[:] = between(rng, 0.7, 1) - sheet.ink * between(rng, 0.6, 1)


def monitors(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """Windows of glass, often dark in a bright casing, with lines of segments one above the other."""
    clutter.hardware(sheet.ink, rng, int(between(rng, 0, 12)))
    sheet.ink *= between(rng, 0, 0.5)
    top = between(rng, 5, 30)
    while top < SIDE - 50:
        x, lines, height = (
            between(rng, 0, 70),
            pick(rng, (1, 1, 2, 2, 3, 3)),
            USUAL_HEIGHT * between(rng, 0.9, 1.3),
        )
        tall = height * (lines * between(rng, 1.1, 1.45) + between(rng, 0.15, 0.7))
        while x < SIDE - 80:
            x = _window(sheet, scribe, x, top, tall, height, lines, rng) + between(rng, 25, 90)
        top += tall + between(rng, 8, 45)


def _window(
    sheet: Sheet,
    scribe: Scribe,
    left: float,
    top: float,
    tall: float,
    height: float,
    lines: int,
    rng: Generator,
) -> float:
    """One window, with its captions around it. Gives its right edge."""
    font, stretch, write = pick(rng, scribe.faces.printed), between(rng, 0.6, 1.2), scribe.writer(rng)
    texts = [
        display_text(TEXTS, rng)
        if lines == 1 or rng.random() < 0.15
        else TEXTS.tokens(pick(rng, ("1{}{}", "{}{}", "{}{}", "{}.{}")).format(*TEXTS.figures(2, rng)))
        for _ in range(lines)
    ]
    drawings = [display_line(tokens, font, rng, housed=False) for tokens in texts]
    heights = [height * (1 if number < 2 else between(rng, 0.55, 1)) for number in range(lines)]
    widths = [
        (own.right - own.left) * size / DIGIT_HEIGHT * stretch
        for own, size in zip(drawings, heights, strict=True)
    ]
    after = height * pick(rng, (0.3, 0.5, 1, 1.4, 1.4))
    right = left + max(widths) + after + height * pick(rng, (0.25, 0.6, 1.5))
    glass = area(left, right, top, top + tall)
    sheet.ink[glass], sheet.owners[glass] = 0, -1
    pitch = min(tall / lines, height * between(rng, 1.1, 1.4))
    for number, (drawing, size, width) in enumerate(zip(drawings, heights, widths, strict=True)):
        y = top + tall / 2 + (number - (lines - 1) / 2) * pitch
        sheet.write(drawing, right - after - width, y, size, stretch, style=Style.DISPLAY)
        if after >= height and rng.random() < 0.6:
            press(
                sheet.ink,
                icon(int(height * between(rng, 0.3, 0.6)), rng),
                right - after + 3,
                y - between(rng, 0, 10),
            )
        elif after > height and rng.random() < 0.5:  # the time and the date, in small segments
            for drop in (-0.3 * height, 0.1 * height):
                small = display_line(
                    TEXTS.tokens(TEXTS.figures(2, rng) + pick(rng, ":-") + TEXTS.figures(2, rng)),
                    font,
                    rng,
                    False,
                )
                sheet.write(small, right - after + 3, y + drop, 0.28 * height, 0.9, style=Style.DISPLAY)
        elif after >= height:
            sheet.write(write(TEXTS.unit(rng)[:3]), right - after + 3, y + between(rng, -6, 8), 0.3 * height)
        if rng.random() < 0.4:
            sheet.write(write(TEXTS.word(rng)[:3].upper()), left - 1.1 * height, y, 0.28 * height)
    if (own := sheet.ink[glass]).size:
        ground = pick(rng, (0.15, 0.25, 0.35, 0.6, 0.8)) + between(rng, -0.1, 0.1)
        ground = ground + between(rng, 0, 0.07) * effects.clouds(own.shape, rng, between(rng, 10, 60))
        own[:] = (
            ground + own * (1 - ground) * (1 - 0.65 * rng.random() ** 2)
            if rng.random() < 0.85
            else 0.95 - 0.8 * own
        )
        corners = (round(left), round(top)), (round(right), round(top + tall))
        cv2.rectangle(sheet.ink, *corners, rng.random(), pick(rng, (1, 1, 2, 4)))
    return right


def _meter(sheet: Sheet, scribe: Scribe, x: float, top: float, height: float, rng: Generator) -> Reach:
    font, y = pick(rng, scribe.faces.printed), top + 0.95 * height
    drawing = (
        counter_line(TEXTS, font, rng)
        if rng.random() < 0.7
        else display_line(display_text(TEXTS, rng), font, rng)
    )
    if rng.random() < 0.4:
        x = sheet.write(scribe.writer(rng)(TEXTS.word(rng)[:1]), x, y, height * between(rng, 0.5, 1))
    x, half = sheet.mount(drawing, x + between(rng, 2, 15), y, height, rng)
    if rng.random() < 0.6:
        unit = scribe.writer(rng)(TEXTS.unit(rng))
        x = sheet.write(unit, x + between(rng, 2, 15), y, height * between(rng, 0.5, 1.2))
    return x, y + half - top


def _label(sheet: Sheet, scribe: Scribe, x: float, top: float, height: float, rng: Generator) -> Reach:
    luck = rng.random()
    if luck < 0.1:
        text = "abcdefg"[: int(between(rng, 1, 8))]
        drawing = set_type(read_as_written(text), {letter: clutter.ideograph(rng) for letter in text})
    else:
        drawing = (
            scribe.stranger(rng)
            if luck < 0.25
            else scribe.writer(rng)(scribe.phrase(rng, pick(rng, (1, 1, 2, 3)), 0.5))
        )
    stretch, tone = between(rng, 0.7, 1.3), pick(rng, (1, 1, 0.7, 0.45))
    return sheet.write(drawing, x, top + 0.55 * height, height, stretch, tone), 1.15 * height


def _ornament(sheet: Sheet, scribe: Scribe, x: float, top: float, height: float, rng: Generator) -> Reach:
    is_dial = rng.random() < 0.75
    scale = min(height, USUAL_HEIGHT) / DIGIT_HEIGHT * (1 if is_dial else between(rng, 0.4, 1.6))
    # From further off a whole dial, a screw or a logo is as small as a digit, and round like a 0.
    scale *= between(rng, 0.14, 0.4) * (1 if is_dial else 1.5) if rng.random() < 0.55 else 1
    ink = scaled(
        clutter.dial(pick(rng, scribe.faces.printed), rng) if is_dial else clutter.emblem(rng), scale, scale
    )
    press(sheet.ink, ink, x, top)
    return x + ink.shape[1] - 25, len(ink)
