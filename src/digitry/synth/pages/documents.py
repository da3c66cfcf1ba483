"""Sheets of paper: pages of print, notebooks, notices and tables."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from digitry.synth.effects import between, pick
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink.drawing import DIGIT_HEIGHT
from digitry.synth.ink.handwriting import scrawl
from digitry.synth.pages import clutter
from digitry.synth.pages.scribe import TEXTS, Scribe
from digitry.synth.pages.sheet import SIDE, USUAL_HEIGHT, Sheet, Style, area

_THICK = (1, 2, 2, 3, 4)


def page(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """Print: prose, or the items and columns of a bill, with rules between."""
    y, numbers, foreign = between(rng, 0, 30), pick(rng, (0.05, 0.25, 0.4)), pick(rng, (0, 0, 0, 0, 0, 0.5))
    while y < SIDE:
        write, height = scribe.writer(rng), USUAL_HEIGHT * 2 ** between(rng, -0.3, 0.3)
        stretch = pick(rng, (1, 1, 1, 1, 0.8, 0.65, 0.55, 1.4, 1.9)) * between(rng, 0.85, 1.15)
        pitch, tone = height * (1.25 + 1.1 * rng.random() ** 1.5), pick(rng, (1, 1, 1, 0.6))
        gaps, start = pick(rng, (0.1, 0.7, 2, 4, 7)), pick(rng, (-20, between(rng, 0, 150)))
        for _ in range(int(between(rng, 2, 9))):
            x, y = start, y + pitch
            if rng.random() < 0.08:
                sheet.write(write(pick(rng, ("-", "-", "=", "*", ".", "- ")) * 45), x, y, height, stretch)
                continue
            while x < SIDE - 30 and y < SIDE + height:
                alone = gaps > 1 and x > start and rng.random() < 0.75
                text = scribe.number(rng) if alone else scribe.phrase(rng, pick(rng, (1, 2, 3, 5)), numbers)
                x = sheet.write(
                    scribe.stranger(rng) if rng.random() < foreign else write(text),
                    x,
                    y,
                    height,
                    stretch,
                    tone,
                )
                if rng.random() < 0.03:
                    x = sheet.write(
                        write(pick(rng, (".", ". ")) * int(between(rng, 4, 20))), x + 8, y, height, stretch
                    )
                x += height * (0.6 * stretch + gaps * rng.random())
            if rng.random() < 0.12:
                sheet.rule((start, y + pitch / 2), (SIDE, y + pitch / 2), pick(rng, _THICK))
        if rng.random() < 0.15:
            picture = clutter.code(rng) if rng.random() < 0.6 else clutter.emblem(rng)
            sheet.cover(picture, int(between(rng, 0, SIDE - 100)), int(y + height))
            y += len(picture) + height / 2


def notebook(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """Handwriting on plain, lined or squared paper."""
    write, pitch = scribe.writer(rng, by_hand=True), USUAL_HEIGHT * between(rng, 1.4, 2.8)
    paper, tone = pick(rng, ("plain", "lined", "lined", "squared")), between(rng, 0.1, 0.6)
    step, numbers = pitch / pick(rng, (1, 2)) if paper == "squared" else pitch, between(rng, 0.4, 1)
    for place in np.arange(0, SIDE, step).tolist() * (paper != "plain"):
        sheet.rule((0, place), (SIDE, place), 2, tone)
        if paper == "squared":
            sheet.rule((place, 0), (place, SIDE), 2, tone)
    for line in np.arange(pitch, SIDE, pitch).tolist():
        x = between(rng, -20, 120)
        while x < SIDE - 30:
            height = USUAL_HEIGHT * between(rng, 0.85, 1.15)
            drawing = (
                scrawl(rng)
                if rng.random() < 0.04
                else write(scribe.phrase(rng, pick(rng, (1, 1, 2)), numbers))
            )
            x = sheet.write(drawing, x, line - height * between(rng, 0.45, 0.7), height, style=Style.HAND)
            x += height * between(rng, 1, 6)


def form(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """A ruled grid of numbers, or of single digits in squares."""
    squares, by_hand = rng.random() < 0.25, rng.random() < 0.6
    write, tall = scribe.writer(rng, by_hand), USUAL_HEIGHT * between(rng, 1.4, 2.6)
    widths = [tall if squares else USUAL_HEIGHT * between(rng, 2.5, 7) for _ in range(20)]
    xs = [x for x in np.cumsum([between(rng, 0, 40), *widths]).tolist() if x < SIDE]
    ys, filled = np.arange(between(rng, 0, 40), SIDE, tall).tolist(), between(rng, 0.4, 1)
    for top in ys[:-1]:
        for left, width in zip(xs[:-1], widths, strict=False):
            if rng.random() < filled:
                drawing = write(
                    pick(rng, DIGITS)
                    if squares
                    else "-"
                    if rng.random() < 0.04
                    else scribe.phrase(rng, 1, 0.9)
                )
                height = USUAL_HEIGHT * (between(rng, 0.75, 1.2) if by_hand else 1)
                spare = width - 6 - (drawing.right - drawing.left) * height / DIGIT_HEIGHT
                drop = (tall - height) * (rng.random() - 0.5) * (0.8 if by_hand else 0.2)
                if spare > 0:
                    x = left + 3 + spare * (0.5 if squares else rng.random())
                    sheet.write(drawing, x, top + tall / 2 + drop, height, style=Style(by_hand))
    tone = between(rng, 0.25, 1.1)
    for x in xs:
        sheet.rule((x, ys[0]), (x, ys[-1]), pick(rng, _THICK), tone)
    for y in ys:
        sheet.rule((xs[0], y), (xs[-1], y), pick(rng, _THICK), tone)


def _column(scribe: Scribe, rng: Generator) -> Callable[[], str]:
    """The entries of one column, which share a form."""
    if rng.random() < 0.18:
        return lambda: scribe.phrase(rng, 1, 0)[:8]
    shape = pick(
        rng,
        ("#", "##", "###", "#.#", "##.##", "#.###", "#·###", "##·#", "·###", "#,###", "##%", "(#.#)", "-#.#"),
    )
    shape = shape.replace("#", "1", rng.random() < 0.2)
    return lambda: "".join(pick(rng, DIGITS) if own == "#" else own for own in shape)


def table(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """A printed table, often so close-set that only a thin rule parts two numbers. Rows may be dark."""
    write, close = scribe.writer(rng), rng.random() < 0.55
    pitch = USUAL_HEIGHT * (between(rng, 1.2, 1.75) if close else between(rng, 1.55, 2.6))
    ys = np.arange(between(rng, 10, 40), SIDE, pitch).tolist()
    upright, level = (
        rng.random() < (0.8 if close else 0.45),
        pick(rng, (0, 0.15) if close else (0, 0.15, 1, 1)),
    )
    x, stretch, scale = between(rng, -20, 20), between(rng, 0.8, 1.1), USUAL_HEIGHT / DIGIT_HEIGHT
    tone, thick, entry = between(rng, 0.25, 1), pick(rng, (1, 1, 2, 2, 3)), _column(scribe, rng)
    while x < SIDE:
        entry = entry if rng.random() < 0.5 else _column(scribe, rng)
        drawings = [write(pick(rng, "-–—") if rng.random() < 0.04 else entry()) for _ in range(8)]
        widths = [(drawing.right - drawing.left) * scale * stretch for drawing in drawings]
        margin = USUAL_HEIGHT * (
            between(rng, 0.2 if upright else 0.4, 0.6) if close else between(rng, 0.3, 2)
        )
        align = pick(rng, (0, 0.5, 1, 1))
        for y in ys:
            drawing, width = pick(rng, list(zip(drawings, widths, strict=True)))
            if rng.random() < 0.95:
                sheet.write(drawing, x + margin + align * (max(widths) - width), y, USUAL_HEIGHT, stretch)
        x += 2 * margin + max(widths)
        if upright:
            sheet.rule((x - thick / 2, 0), (x - thick / 2, SIDE), thick, tone)
    shade, striped = between(rng, 0.1, 0.4), rng.random() < 0.2
    for number, y in enumerate(ys):
        row = sheet.ink[area(0, SIDE, y - pitch / 2, y + pitch / 2)]
        if not close and rng.random() < 0.08:
            row[:] = between(rng, 0.6, 1) * (1 - row)
        elif striped and number % 2:
            row += shade * (1 - row)
        if rng.random() < level:
            sheet.rule((0, y + pitch / 2 - 1), (SIDE, y + pitch / 2 - 1), thick, tone)


def notice(sheet: Sheet, scribe: Scribe, rng: Generator) -> None:
    """Digits, short numbers and words, each with much room around it."""
    step = USUAL_HEIGHT * between(rng, 3, 5.5)
    for y in np.arange(step / 2, SIDE, step).tolist():
        by_hand = rng.random() < 0.3
        write, x = scribe.writer(rng, by_hand), between(rng, 0, step)
        while x < SIDE - 20:
            luck, height = rng.random(), USUAL_HEIGHT * 2 ** between(rng, -0.3, 0.3)
            text = (
                pick(rng, DIGITS + "11")
                if luck < 0.4
                else TEXTS.marked(rng)
                if luck < 0.55
                else scribe.phrase(rng, 1, 0.6)
            )
            x = sheet.write(write(text), x, y + between(rng, -0.2, 0.2) * step, height, style=Style(by_hand))
            x += step * between(rng, 0.7, 1.5)
