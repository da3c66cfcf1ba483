"""What stands beside tables, and may pass for one. Each draws at the origin, and gives its bottom."""

import cmath

from digitry.synth.pages.layouts_sketch import Sketch, Token, phrase


def paragraphs(sketch: Sketch, width: float) -> float:
    dice, y = sketch.dice, 0.0
    for _ in range(dice.randint(1, 2)):
        y = sketch.prose(0, y, width, dice.randint(8, 80), digits=dice.choice((0.03, 0.03, 0.25)))
        y += dice.choice((0, 0.6, 1.2))
    return y


def title(sketch: Sketch, width: float) -> float:
    dice = sketch.dice
    indent = dice.choice((0, 0, dice.uniform(2, 6)))
    if indent:
        sketch.put([Token(dice.uniform(0.5, indent - 0.5), True)], 0, 0.6)
    return sketch.prose(indent, 0, width - indent, dice.randint(1, 7), 0 if indent else dice.choice((0, 0.5)))


def running_head(sketch: Sketch, width: float) -> float:
    dice = sketch.dice
    for align in dice.sample((0, 0.5, 1), dice.randint(1, 3)):
        sketch.put(phrase(dice, dice.randint(1, 4), digits=0.3), 0, 0.7, width, align)
    for y in (0, 1.5):
        if dice.random() < 0.35:
            sketch.level(0, width, y)
    return 2


def bullets(sketch: Sketch, width: float) -> float:
    """A list, numbered paragraphs, footnotes or references."""
    dice, y = sketch.dice, 0.0
    indent, hang, longest = dice.uniform(0, 3), dice.uniform(1, 4), dice.choice((6, 15, 35))
    mark, space = Token(dice.uniform(0.3, hang - 0.4), dice.random() < 0.5), dice.choice((0, 0.5, 1))
    if dice.random() < 0.2:
        sketch.level(0, width / 3, -0.2)
    for _ in range(dice.randint(2, 8)):
        sketch.put([mark], indent, y + 0.6)
        y = sketch.prose(indent + hang, y, max(width - indent - hang, 4), dice.randint(2, longest)) + space
    return y


def panel(sketch: Sketch, width: float) -> float:
    """Prose in a box, which may have a title bar."""
    dice = sketch.dice
    y = sketch.prose(1, 0.4, width - 2, dice.randint(0, 8), dice.choice((0, 0.5))) + 0.3
    if dice.random() < 0.5:
        sketch.level(0, width, y)
    inner = sketch.blank()
    tall = dice.choice((paragraphs, bullets))(inner, width - 2)
    sketch.paste(inner, 1, y + 0.4, 1)
    sketch.frame(0, 0, width, y + tall + 1)
    return y + tall + 1


def _legend(sketch: Sketch, x: float, y: float, across: bool) -> None:
    dice = sketch.dice
    for _ in range(dice.randint(2, 5)):
        end = sketch.put(phrase(dice, dice.randint(1, 2), digits=0.2), x + 2, y)[1]
        if dice.random() < 0.5:
            sketch.level(x, x + 1.6, y)
        x, y = (end + 1.5, y) if across else (x, y + 1.5)


def chart(sketch: Sketch, width: float) -> float:
    """Upright bars or a curve, over an axis with labels."""
    dice = sketch.dice
    whole, width = width, width * dice.uniform(0.55, 1)
    tall, ticks, grid, both = (
        dice.uniform(7, 22),
        dice.randint(4, 11),
        dice.random() < 0.6,
        dice.random() < 0.2,
    )
    tick, left = Token(dice.uniform(0.6, 3), True), 4.0
    for number in range(ticks):
        y = 1 + tall * number / (ticks - 1)
        sketch.put([tick], 0, y, left - 0.6, 1)
        if both:
            sketch.put([tick], width + 0.5, y)
        if (grid or number == ticks - 1) and dice.random() < 0.95:
            sketch.level(left, width, y)
    for x in (left, width)[: dice.choice((0, 1, 1, 2))]:
        sketch.upright(x, 1, 1 + tall)
    count = dice.randint(3, max(3, int(width / 2.5)))
    step, style = max(width - left, 3) / count, dice.choice(("bars", "bars", "stacks", "curve", "squares"))
    label = Token(min(step * 0.85, dice.uniform(1, 4)), dice.random() < 0.6, True)
    values, lines = dice.choice((0, 0, 1, 1, 2, 3)), dice.choice((1, 1, 2))
    for number in range(count):
        x, top = left + number * step, 1.5 if style == "stacks" else 2 + (tall - 1) * dice.random()
        for line in range(dice.randint(1, lines)):
            sketch.put([label], x, tall + 2 + 1.2 * line, step, 0.5)
        if style == "squares":
            sketch.upright(x, 1, 1 + tall)
        elif style != "curve":
            sketch.frame(x + 0.2 * step, top, x + 0.8 * step, 1 + tall)
        for part in range(values):
            y = top + (tall - top) * (part + dice.uniform(0, 0.8)) / values if values > 1 else top - 0.7
            sketch.put([Token(min(1.7, 0.8 * step), True)], x, y, step, 0.5)
            if style == "stacks":
                sketch.level(x + 0.2 * step, x + 0.8 * step, y + 1)
    bottom = sketch.prose(0, tall + 4, width, dice.randint(0, 4), 0.5)
    if dice.random() < 0.6:
        across = whole - width < 9
        _legend(sketch, *((left, bottom + 0.7) if across else (width + 1, tall / 3)), across)
        bottom += 1.6
    if dice.random() < 0.35:
        sketch.frame(-0.5, 0, whole, bottom + 0.3)
    return bottom + 0.5


def level_bars(sketch: Sketch, width: float) -> float:
    dice = sketch.dice
    left, pitch, count = min(dice.uniform(5, 16), width / 2), dice.uniform(1.2, 3), dice.randint(4, 14)
    valued, ticks, grid = dice.random() < 0.6, dice.randint(4, 8), dice.random() < 0.5
    reaches, tall = [dice.random() for _ in range(count)], count * pitch
    for number, reach in enumerate(sorted(reaches, reverse=True) if dice.random() < 0.5 else reaches):
        y, end = (number + 0.5) * pitch, left + (width - left - 2) * reach
        sketch.put(phrase(dice, dice.randint(1, max(int(left / 4), 1))), 0, y, left - 0.5, 1)
        sketch.frame(left, y - 0.3 * pitch, end, y + 0.3 * pitch)
        if valued:
            sketch.put([Token(1.6, True)], end + 0.4, y)
    sketch.upright(left, 0, tall)
    sketch.level(left, width, tall)
    for number in range(ticks):
        x = left + (width - left) * number / (ticks - 1)
        sketch.put([Token(1.4, True)], x - 0.7, tall + 1)
        if grid:
            sketch.upright(x, 0, tall)
    return tall + 2


def pie(sketch: Sketch, width: float) -> float:
    dice = sketch.dice
    radius = min(dice.uniform(4, 9), width / 3)
    for _ in range(dice.randint(3, 9)):
        place = complex(width / 2, radius + 1) + cmath.rect(radius, dice.uniform(0, 6.3))
        sketch.put(phrase(dice, dice.randint(1, 2)), place.real, place.imag, 0, 0.5)
        sketch.put([Token(1.8, True)], place.real, place.imag + 1.2, 0, 0.5)
    return 2 * radius + 3


def diagram(sketch: Sketch, width: float) -> float:
    """Boxes of words, joined by lines."""
    dice, y = sketch.dice, 0.0
    for _ in range(dice.randint(1, 4)):
        count, tall = dice.randint(1, max(1, min(4, int(width / 9)))), dice.uniform(3, 6)
        step = width / count
        for number in range(count):
            x = number * step + 1.5
            sketch.frame(x, y, x + step - 3, y + tall)
            sketch.prose(x + 0.4, y + 0.5, step - 3.8, dice.randint(1, max(1, int(step / 2.5))), 0.5)
            sketch.upright(x + step / 2 - 1.5, y + tall, y + tall + 2)
        y += tall + 2
    return y


def specks(sketch: Sketch, width: float) -> float:
    """Stray words and edges, as a detector finds them in a photograph or a formula."""
    dice = sketch.dice
    tall = dice.uniform(3, 16)
    for _ in range(dice.randint(0, 9)):
        line = phrase(dice, dice.randint(1, 3), digits=0.4)
        sketch.put(line, dice.uniform(0, 0.8 * width), dice.uniform(0, tall))
    for _ in range(dice.randint(0, 8)):
        x, y = dice.uniform(0, width), dice.uniform(0, tall)
        sketch.level(x, dice.uniform(x, width), y)
        sketch.upright(dice.uniform(0, width), y, dice.uniform(y, tall))
    if dice.random() < 0.5:
        sketch.frame(0, 0, width, tall)
    return tall


FIGURES = {
    paragraphs: 30,
    title: 10,
    running_head: 8,
    bullets: 14,
    panel: 5,
    chart: 16,
    level_bars: 5,
    pie: 3,
    diagram: 3,
    specks: 5,
}
"""Each with how common it is."""
