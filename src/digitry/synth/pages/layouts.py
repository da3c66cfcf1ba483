"""Made-up pages for the layout network: tables among prose and charts, as exact or as detected boxes."""

from random import Random
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from digitry.synth.pages.layouts_figures import FIGURES, specks
from digitry.synth.pages.layouts_sketch import Sketch, Truth
from digitry.synth.pages.layouts_tables import TableSetter

GENRES = {"report": 52, "wordy": 14, "dense": 8, "form": 18, "puzzle": 8}
PHOTOGRAPHED = {"dense": 0.3, "form": 0.5, "puzzle": 0.85}
TABLE_SHARE = 0.55
"""Of the blocks of a page."""


class Layout(NamedTuple):
    words: np.ndarray
    """(words, 6): left, top, right and bottom in ems; whether it has digits, and a capital first."""
    rules: np.ndarray
    """(rules, 4): left, top, right and bottom."""
    tables: list[Truth]


def layout(rng: Generator, width: float, height: float) -> Layout:
    """A window of this size on a page, which may be larger."""
    dice = Random(int(rng.integers(1 << 62)))  # Its single draws are many times quicker than NumPy's.
    page = Sketch(dice, typewritten=dice.random() < 0.06)
    genre = dice.choices(list(GENRES), list(GENRES.values()))[0]
    wide = width * dice.choice((1, 1, 1, dice.uniform(0.5, 1), dice.uniform(1, 1.7))) - dice.uniform(2, 8)
    x, y = (width - wide) * dice.random(), dice.choice((dice.uniform(1, 4), dice.uniform(-12, 4)))
    alone = dice.random() < (0.1 if genre in ("report", "wordy") else 0.35)
    while y < height:
        count, gutter = dice.choice((1, 1, 1, 1, 1, 2, 2, 3)), dice.uniform(1.5, 4)
        count = 1 if wide < 18 * count or genre == "dense" else count
        each, limit = (wide - gutter * (count - 1)) / count, y + (dice.uniform(1, 35) if count > 1 else 1)
        limit = min(limit, height)
        if count > 1 and dice.random() < 0.25:
            y = _side_by_side(page, genre, x, y, each, gutter, count)
            continue
        y = max(_flow(page, genre, x + n * (each + gutter), y, each, limit) for n in range(count))
        y += dice.uniform(12, 30) * alone
    if dice.random() < 0.05:
        page.frame(x - 1, 0.5, x + wide + 1, height - 0.5)
    words, rules = np.array(page.words, float).reshape(-1, 6), np.array(page.rules, float).reshape(-1, 4)
    by_hand = genre == "form" and dice.random() < 0.75
    if by_hand:
        words = _handwritten(words, rng)
    if by_hand or genre in ("dense", "puzzle") or dice.random() < 0.45:
        words, rules = _detected_words(words, rng), _detected_rules(rules, words, rng)
    if by_hand or dice.random() < 0.3:  # Many scripts have no capitals, and a detector does not tell them.
        words[:, 5] = 0
    return Layout(words, rules, page.tables)


def _flow(page: Sketch, genre: str, x: float, y: float, width: float, limit: float) -> float:
    """Fill a column of the page with blocks, and give its bottom."""
    dice = page.dice
    while y < limit:
        block, scale = page.blank(), dice.choice((1, 1, dice.uniform(0.7, 1.15), dice.uniform(0.8, 1.45)))
        if dice.random() < (TABLE_SHARE if genre in ("report", "wordy") else 0.7):
            photographed = dice.random() < PHOTOGRAPHED.get(genre, 0.04)
            tall = (_photographed_table if photographed else _captioned_table)(block, genre, width / scale)
        else:
            tall = dice.choices(list(FIGURES), list(FIGURES.values()))[0](block, width / scale)
        page.paste(block, x, y, scale)
        y += tall * scale + dice.uniform(0.3, 2.5)
    return y


def _side_by_side(
    page: Sketch, genre: str, x: float, y: float, width: float, gutter: float, count: int
) -> float:
    """Tables in one style, whose rows may be level with one another. Only their rules tell them apart."""
    seed, bottom = page.dice.random(), y + 1
    for _ in range(count):
        table = Sketch(Random(seed))
        setter = TableSetter(table, genre, width)
        if setter.ruling == "none":
            break
        table.dice.seed(page.dice.random())
        bottom = max(bottom, y + setter.draw() + page.dice.uniform(1, 3))
        page.paste(table, x - setter.xs[0], y, 1)
        x += setter.xs[-1] - setter.xs[0] + gutter * 0.8
    return bottom


def _photographed_table(block: Sketch, genre: str, width: float) -> float:
    """A table with things close round it: other print, the paper's edges, the grain of a desk."""
    dice, inner = block.dice, block.blank()
    tall = _captioned_table(inner, genre, width * dice.uniform(0.35 if genre == "puzzle" else 0.6, 0.9))
    marks = np.array([word[:4] for word in inner.words] + inner.rules).reshape(-1, 4)
    left, right = marks[:, 0].min(initial=width), marks[:, 2].max(initial=0)
    x, y = (width - right + left) * dice.uniform(0.1, 0.9), dice.uniform(1, 5)
    block.paste(inner, x - left, y, 1)
    gaps = [dice.choice((dice.uniform(0.5, 1.5), dice.uniform(1, 4))) for _ in range(4)]
    sheet = x - gaps[0], y - gaps[1], x + right - left + gaps[2], y + tall + gaps[3] - 0.8
    if framed := dice.random() < 0.6:
        block.frame(*sheet)
    for start, end in ((0, sheet[0] - 0.5 * framed), (sheet[2] + 0.5 * framed, width)):
        beside, scale, kind = block.blank(), dice.uniform(0.5, 1.1), dice.random()
        if end - start < 3 or kind < 0.2:
            continue
        if kind < 0.45:
            for _ in range(int(tall * dice.uniform(0.3, 1.5))):
                block.level(start, dice.uniform(start, end), dice.uniform(0, y + tall))
            specks(beside, (end - start) / scale)
        else:
            room = (end - start) / scale
            beside.prose(0, 0, room, int(room * tall / scale * dice.uniform(0.05, 0.18)))
            beside.words = [word for word in beside.words if word[3] * scale < tall]
            if kind > 0.85:  # Print that is too small to be found looks like rules.
                beside.rules, beside.words = [(a, b, c + 0.3, b) for a, b, c, *_ in beside.words], []
        block.paste(beside, start, y, scale)
    return sheet[3] + 0.5


def _captioned_table(block: Sketch, genre: str, width: float) -> float:
    dice, table = block.dice, block.blank()
    setter = TableSetter(table, genre, width)
    tall = setter.draw()
    left, right = dice.choice(((0, width), (setter.xs[0], max(setter.xs[-1], setter.xs[0] + 8))))
    align, number = dice.choice((0, 0, 0.5)), dice.choice((0, 0, 0, 5.5)) * (right - left > 20)
    caption = dice.choice((0, 0, 2, 3, 6, 10, 16, 28))
    if caption and number:
        block.prose(left, 0.3, number - 1, 2, digits=0.5)
    y = block.prose(left + number, 0.3, right - left - number, caption, align, 0.15)
    y = block.prose(left, y, right - left, dice.choice((0, 0, 0, 3)), dice.choice((align, 1)), 0.15)
    top = y + dice.uniform(0.15, 1.4)
    block.paste(table, 0, top, 1)
    y = top + tall + dice.uniform(0.15, 1 if genre in ("report", "wordy") else 2)
    for _ in range(dice.choice((0, 0, 1, 1, 2, 4))):
        notes, scale = block.blank(), dice.uniform(0.65, 1)
        deep = notes.prose(0, 0, (right - left) / scale, dice.choice((2, 3, 3, 5, 9, 20, 40)), digits=0.15)
        block.paste(notes, left, y, scale)
        y += deep * scale
    if dice.random() < 0.1 and caption > 5:
        margin = dice.choice((0, 0.7))
        block.frame(left - margin, 0, right + margin, y)
    if genre == "form" and setter.ruling in ("rows", "none") and setter.ys and dice.random() < 0.7:
        _ruled_paper(block, setter, top, width, y)
    return y + 0.8


def _ruled_paper(block: Sketch, setter: TableSetter, top: float, width: float, bottom: float) -> None:
    """The lines of a notebook go on beyond the table. Those of squared paper also cut through its words."""
    pitch, squared = setter.pitch + setter.leading, block.dice.random() < 0.3
    step = pitch / max(round(pitch / 1.1), 1) if squared else pitch
    first = top + setter.ys[setter.heads]
    for y in np.arange(first % step, bottom + 1, step).tolist():
        block.level(-1, width + 1, y)
    for x in np.arange(-1, width + 1, step).tolist() if squared else [-0.5] * (block.dice.random() < 0.5):
        block.upright(x, 0, bottom)


def _handwritten(words: np.ndarray, rng: Generator) -> np.ndarray:
    unruly = rng.uniform(0.3, 1)
    middles = (words[:, :2] + words[:, 2:4]) / 2 + unruly * rng.normal(0, (0.25, 0.13), (len(words), 2))
    halves = (words[:, 2:4] - words[:, :2]) / 2 * np.exp(unruly * rng.normal(0, (0.12, 0.2), (len(words), 2)))
    return np.column_stack([middles - halves, middles + halves, words[:, 4:]])


def _detected_words(words: np.ndarray, rng: Generator) -> np.ndarray:
    """Boxes that are a little off, missed, joined to the next, split, of the wrong kind, or not there."""
    if not len(words):
        return words
    words, poor = words.copy(), rng.choice((0.2, 0.2, 0.5, 1))
    words[:, :4] += rng.normal(0, (0.07, 0.035, 0.07, 0.035), (len(words), 4))
    words[:, :4] += np.array([-1, -1, 1, 1]) * np.tile(rng.uniform((-0.05, -0.05), (0.15, 0.08)), 2)
    wave = np.sin(words[:, 0] * rng.uniform(0.03, 0.15) + rng.uniform(0, 6.3))
    words[:, [1, 3]] += (0.18 * poor * wave)[:, None]
    words[:, 4:] = abs(words[:, 4:] - (rng.random((len(words), 2)) < 0.06 * poor))
    gaps = words[1:, 0] - words[:-1, 2]
    chance = np.where(gaps < 0.4, rng.choice((0.05, 0.3, 0.9)), 0.15 * poor)
    chance = np.where(words[1:, 4] * words[:-1, 4], 0.2 * poor, chance)
    joined = (abs(gaps) < 0.9) & (abs(np.diff(words[:, 1])) < 0.3) & (rng.random(len(gaps)) < chance)
    starts = np.flatnonzero(np.r_[True, ~joined])
    ends = np.maximum.reduceat(words[:, 2], starts)
    words = words[starts]
    words[:, 2] = ends
    split = (words[:, 2] - words[:, 0] > 1.5) & (rng.random(len(words)) < 0.08 * poor)
    rests, cuts = words[split], words[split, 0] + rng.uniform(0.4, 1, split.sum())
    words[split, 2], rests[:, 0] = cuts, cuts + rng.uniform(0, 0.4, len(cuts))
    words = np.concatenate([words, rests])
    short = words[:, 2] - words[:, 0] < 0.8
    words = words[rng.random(len(words)) > poor * np.where(short, 0.25, 0.06)]
    strays = words[rng.random(len(words)) < 0.012 * poor]
    strays[:, :2] += rng.normal(0, 3, (len(strays), 2))
    strays[:, 2:4] = strays[:, :2] + rng.uniform(0.4, (1.5, 0.8), (len(strays), 2))
    return np.concatenate([words, strays])


def _detected_rules(rules: np.ndarray, words: np.ndarray, rng: Generator) -> np.ndarray:
    """Rules in pieces, of which some are lost, and false ones along the writing."""
    lost, piece = rng.choice((0, 0, 0.03, 0.1, 0.25)), rng.uniform(2, 8)
    counts = np.ceil((rules[:, 2:] - rules[:, :2]).max(axis=1) / piece).clip(1).astype(int)
    owners = np.repeat(np.arange(len(rules)), counts)
    places = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners])[:, None]
    starts, steps = rules[owners, :2], ((rules[:, 2:] - rules[:, :2]) / counts[:, None])[owners]
    pieces = np.column_stack([starts + places * steps, starts + (places + 1) * steps])
    pieces += np.tile(rng.normal(0, 0.04, (len(pieces), 2)), 2)
    false = words[rng.random(len(words)) < rng.choice((0, 0, 0.02, 0.08))]
    along = false[:, [0, 3, 2, 3]] if rng.random() < 0.6 else false[:, [0, 1, 0, 3]] + (0.2, -0.8, 0.2, 0.8)
    return np.concatenate([pieces[rng.random(len(pieces)) >= lost], along])
