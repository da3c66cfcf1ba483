"""Flat sheets that know where their words are: pages, notebooks, tables and instrument panels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, TOP, Drawing, Mark, press
from digitry.synth.ink.handwriting import handwrite, scrawl
from digitry.synth.ink.printing import DIGITS, counter_line, display_line, print_line, set_type
from digitry.synth.pages import clutter
from digitry.synth.texts import SIGNS, Texts, read_as_written

SIDE = 640
USUAL_HEIGHT = 22
"""Of a sheet's digits, in pixels."""
_TEXTS = Texts(DIGITS + SIGNS)
Layout = Callable[["Sheet", Generator], None]


class Word(NamedTuple):
    """Writing between two spaces."""

    left: float
    right: float
    middle: float
    height: float


@dataclass
class Sheet:
    """Float32 ink. `owners` has the index of the word at each pixel, or -1, and `digits` is 1 on a number."""

    ink: np.ndarray = field(default_factory=lambda: np.zeros((SIDE, SIDE), np.float32))
    owners: np.ndarray = field(default_factory=lambda: np.full((SIDE, SIDE), -1, np.int16))
    digits: np.ndarray = field(default_factory=lambda: np.zeros((SIDE, SIDE), np.uint8))
    words: list[Word] = field(default_factory=list)

    def write(
        self, drawing: Drawing, x: float, y: float, height: float, stretch: float = 1, tone: float = 1
    ) -> float:
        """Start a line at `x`, with the middle of its digits at `y`. Gives the x at which it ends."""
        down = height / DIGIT_HEIGHT
        ink = _scaled(drawing.ink, down * stretch, down)
        across = ink.shape[1] / drawing.ink.shape[1]
        left, top = round(x - drawing.left * across), round(y - len(ink) / 2)
        press(self.ink, ink * tone, left, top)
        self._note(drawing.marks, left, across, top + len(ink) / 2, height)
        return left + drawing.right * across

    def mount(
        self, drawing: Drawing, x: float, y: float, height: float, rng: Generator
    ) -> tuple[float, float]:
        """Cover the sheet with a display or a counter. Gives its right edge and half of its height."""
        rim, side = int(between(rng, 6, 22)), between(rng, 4, 22)
        first = max(0, int(min([drawing.left, *(mark.left for mark in drawing.marks)]) - side))
        down = height / DIGIT_HEIGHT
        part = drawing.ink[TOP - rim : BASELINE + rim, first : int(drawing.right + side)].clip(-0.2, 1.2)
        ink = _scaled(part, down * between(rng, 0.8, 1.35), down)
        ink = pick(rng, (ink, ink, ink, 0.25 + 0.6 * ink, 1 - ink))
        left, top, across = round(x), round(y - len(ink) / 2), ink.shape[1] / part.shape[1]
        self.cover(ink, left, top)
        self._note(drawing.marks, left - first * across, across, top + len(ink) / 2, height)
        return left + ink.shape[1], len(ink) / 2

    def cover(self, ink: np.ndarray, left: int, top: int) -> None:
        """Hide whatever was there under `ink`."""
        area = _area(left, left + ink.shape[1], top, top + len(ink))
        rows, columns = self.ink[area].shape
        self.ink[area] = ink[max(-top, 0) :, max(-left, 0) :][:rows, :columns]
        self.owners[area], self.digits[area] = -1, 0

    def _note(self, marks: Sequence[Mark], left: float, across: float, y: float, height: float) -> None:
        runs: list[list[Mark]] = [[]]
        for mark in marks:
            if mark.character == " ":
                runs.append([])
            else:
                runs[-1].append(
                    mark._replace(left=left + mark.left * across, right=left + mark.right * across)
                )
        for run in runs:
            if not any(mark.character.isalnum() for mark in run):
                continue
            word = Word(run[0].left, run[-1].right, y, height)
            around = self.owners[
                _area(word.left - height / 2, word.right + height / 2, y - height, y + height)
            ]
            around[around < 0] = len(self.words)
            rows = (y - 0.6 * height, y + 0.6 * height)
            self.owners[_area(word.left - 0.15 * height, word.right + 0.15 * height, *rows)] = len(self.words)
            self.words.append(word)
            number = False
            for mark in run:
                number = mark.character in DIGITS or (mark.character in SIGNS and (number or mark is run[0]))
                self.digits[_area(mark.left - 0.15 * height, word.right + 0.3 * height, *rows)] = number


def _area(left: float, right: float, top: float, bottom: float) -> tuple[slice, slice]:
    return slice(max(round(top), 0), max(round(bottom), 0)), slice(max(round(left), 0), max(round(right), 0))


def _scaled(ink: np.ndarray, across: float, down: float) -> np.ndarray:
    size = (max(1, round(ink.shape[1] * across)), max(1, round(ink.shape[0] * down)))
    return cv2.resize(
        ink, size, interpolation=cv2.INTER_AREA if min(across, down) < 0.45 else cv2.INTER_LINEAR
    )


def _number(rng: Generator) -> str:
    luck = rng.random()
    if luck < 0.22:
        return pick(rng, DIGITS + "1")
    if luck < 0.42:
        return f"{_TEXTS.figures(pick(rng, (1, 1, 2, 3)), rng)}.{pick(rng, ('00', _TEXTS.figures(2, rng)))}"
    return _TEXTS.figures(int(between(rng, 7, 14)), rng) if luck < 0.47 else _TEXTS.number(rng, 5)


def _phrase(rng: Generator, count: int, numbers: float) -> str:
    """`count` words, of which about the share `numbers` are numbers."""
    styles: list[Callable[[str], str]] = [str, str, str.upper, str.upper, str.lower, str.title]
    words, style = [], pick(rng, styles)
    for luck in rng.random(count).tolist():
        if luck < 0.85 * numbers:
            words.append(_number(rng))
        elif luck < numbers:
            words.append("".join(token.character for token in _TEXTS.line(rng, 4, wordy=1)))
        else:
            word = _TEXTS.word(rng) + (_TEXTS.word(rng).lower() if rng.random() < 0.3 else "")
            words.append(style(word) + pick(rng, ("",) * 12 + (",", ".", ":", " :")))
    return " ".join(words)


class SheetMaker:
    """An endless supply of sheets. `hand_fonts` are those to trace with a pen."""

    def __init__(self, fonts: Sequence[Font], hand_fonts: Sequence[Font] = ()) -> None:
        self.fonts, self.hand_fonts = list(fonts), list(hand_fonts or fonts)

    def draw(self, rng: Generator) -> Sheet:
        sheet = Sheet()
        shares: dict[Layout, int] = {
            self._page: 8,
            self._notebook: 2,
            self._table: 4,
            self._panel: 7,
            self._things: 3,
            self._notice: 3,
        }
        pick(rng, [kind for kind, share in shares.items() for _ in range(share)])(sheet, rng)
        if rng.random() < 0.4:
            clutter.dirt(sheet.ink, rng, int(between(rng, 10, 100)))
        return sheet

    def _writer(self, rng: Generator, by_hand: bool = False) -> Callable[[str], Drawing]:
        font = pick(rng, self.hand_fonts if by_hand or rng.random() < 0.06 else self.fonts)
        draw = handwrite if by_hand else print_line
        return lambda text: draw(read_as_written(text), font, rng)

    def _page(self, sheet: Sheet, rng: Generator) -> None:
        """Print: prose, or the items and columns of a bill, with rules between."""
        y, numbers = between(rng, 0, 30), pick(rng, (0.05, 0.25, 0.4))
        while y < SIDE:
            write, height = self._writer(rng), USUAL_HEIGHT * 2 ** between(rng, -0.3, 0.3)
            stretch = pick(rng, (1, 1, 1, 0.8, 0.65, 0.55, 1.4, 1.9)) * between(rng, 0.85, 1.15)
            pitch, tone = height * (1.22 + 1.1 * rng.random() ** 1.5), pick(rng, (1, 1, 1, 0.6))
            gaps, start = pick(rng, (0.7, 2, 4, 7)), pick(rng, (-20, between(rng, 0, 150)))
            for _ in range(int(between(rng, 2, 9))):
                x, y = start, y + pitch
                if rng.random() < 0.1:
                    sheet.write(
                        write(pick(rng, ("-", "-", "=", "*", ".", "_", "- ")) * 45), x, y, height, stretch
                    )
                    continue
                while x < SIDE - 30 and y < SIDE + height:
                    alone = gaps > 1 and x > start and rng.random() < 0.75
                    text = _number(rng) if alone else _phrase(rng, pick(rng, (1, 2, 3, 5)), numbers)
                    x = sheet.write(write(text), x, y, height, stretch, tone)
                    x += height * (0.7 + gaps * rng.random())
                if rng.random() < 0.12:
                    _rule(sheet, (start, y + pitch / 2), (SIDE, y + pitch / 2), rng)
            if rng.random() < 0.15:
                picture = clutter.code(rng) if rng.random() < 0.6 else clutter.emblem(rng)
                sheet.cover(picture, int(between(rng, 0, SIDE - 100)), int(y + height))
                y += len(picture) + height / 2

    def _notebook(self, sheet: Sheet, rng: Generator) -> None:
        """Handwriting on plain, lined or squared paper."""
        write, pitch = self._writer(rng, by_hand=True), USUAL_HEIGHT * between(rng, 1.4, 2.8)
        paper, tone = pick(rng, ("plain", "lined", "lined", "squared")), between(rng, 0.1, 0.6)
        step, numbers = pitch / pick(rng, (1, 2)) if paper == "squared" else pitch, between(rng, 0.4, 1)
        for place in np.arange(0, SIDE, step).round().astype(int).tolist() * (paper != "plain"):
            sheet.ink[place : place + 2] = tone
            if paper == "squared":
                sheet.ink[:, place : place + 2] = tone
        for line in np.arange(pitch, SIDE, pitch).tolist():
            x = between(rng, -20, 120)
            while x < SIDE - 30:
                height = USUAL_HEIGHT * between(rng, 0.85, 1.15)
                drawing = (
                    scrawl(rng) if rng.random() < 0.04 else write(_phrase(rng, pick(rng, (1, 1, 2)), numbers))
                )
                x = sheet.write(drawing, x, line - height * between(rng, 0.45, 0.7), height)
                x += height * between(rng, 1, 6)

    def _table(self, sheet: Sheet, rng: Generator) -> None:
        """A ruled grid of numbers, or of single digits in squares."""
        squares, by_hand = rng.random() < 0.25, rng.random() < 0.5
        write, tall = self._writer(rng, by_hand), USUAL_HEIGHT * between(rng, 1.4, 2.6)
        widths = [tall if squares else USUAL_HEIGHT * between(rng, 2.5, 7) for _ in range(20)]
        xs = [x for x in np.cumsum([between(rng, 0, 40), *widths]).tolist() if x < SIDE]
        ys, filled = np.arange(between(rng, 0, 40), SIDE, tall).tolist(), between(rng, 0.4, 1)
        for top in ys[:-1]:
            for left, width in zip(xs[:-1], widths, strict=False):
                if rng.random() < filled:
                    drawing = write(pick(rng, DIGITS) if squares else _phrase(rng, 1, 0.9))
                    height = USUAL_HEIGHT * (between(rng, 0.75, 1.2) if by_hand else 1)
                    spare = width - 6 - (drawing.right - drawing.left) * height / DIGIT_HEIGHT
                    drop = (tall - height) * (rng.random() - 0.5) * (0.8 if by_hand else 0.2)
                    if spare > 0:
                        x = left + 3 + spare * (0.5 if squares else rng.random())
                        sheet.write(drawing, x, top + tall / 2 + drop, height)
        tone = between(rng, 0.25, 1.1)
        for x in xs:
            _rule(sheet, (x, ys[0]), (x, ys[-1]), rng, tone)
        for y in ys:
            _rule(sheet, (xs[0], y), (xs[-1], y), rng, tone)

    def _notice(self, sheet: Sheet, rng: Generator) -> None:
        """Digits, short numbers and words, each with much room around it."""
        step = USUAL_HEIGHT * between(rng, 3, 5.5)
        for y in np.arange(step / 2, SIDE, step).tolist():
            write, x = self._writer(rng, by_hand=rng.random() < 0.25), between(rng, 0, step)
            while x < SIDE - 20:
                text = pick(rng, DIGITS + "11") if rng.random() < 0.55 else _phrase(rng, 1, 0.6)
                height = USUAL_HEIGHT * 2 ** between(rng, -0.3, 0.3)
                x = sheet.write(write(text), x, y + between(rng, -0.2, 0.2) * step, height)
                x += step * between(rng, 0.7, 1.5)

    def _things(self, sheet: Sheet, rng: Generator) -> None:
        """No writing at all."""
        luck = rng.random()
        if luck < 0.65:
            sheet.ink[:] = clutter.lumps(sheet.ink.shape, rng)
        if luck < 0.85:
            clutter.hardware(sheet.ink, rng, int(between(rng, 5, 80)))
        clutter.dirt(sheet.ink, rng, int(between(rng, 0, 150)))

    def _panel(self, sheet: Sheet, rng: Generator) -> None:
        """The face of an instrument: counters and displays, closely surrounded by labels, dials and logos."""
        clutter.hardware(sheet.ink, rng, int(between(rng, 0, 30)))
        centre, plain = (SIDE // 2, SIDE // 2), rng.random() < 0.7
        face = sheet.ink * (0 if plain else 0.3)
        if rng.random() < 0.5:
            radius = int(between(rng, 260, 400))
            cv2.circle(sheet.ink, centre, radius, 0, -1)
            cv2.circle(sheet.ink, centre, radius, rng.random(), int(between(rng, 3, 30)))
        else:
            sheet.ink[:] = face
        y = between(rng, 0, 40)
        while y < SIDE:
            x, luck = between(rng, 0, 160), rng.random()
            fill = self._meter if luck < 0.42 else self._label if luck < 0.72 else self._ornament
            height = USUAL_HEIGHT * 2 ** (between(rng, -0.2, 0.5) if luck < 0.42 else between(rng, -0.8, 0.4))
            half = 0.0
            while x < SIDE - 120:
                x, tall = fill(sheet, x, y, height, rng)
                x, half = x + between(rng, 30, 200), max(half, tall)
            y += half + between(rng, 1, 14)
        if rng.random() < 0.3:
            sheet.ink[:] = between(rng, 0.7, 1) - sheet.ink * between(rng, 0.6, 1)

    def _meter(
        self, sheet: Sheet, x: float, top: float, height: float, rng: Generator
    ) -> tuple[float, float]:
        font, y = pick(rng, self.fonts), top + 0.95 * height
        drawing = (counter_line if rng.random() < 0.6 else display_line)(_TEXTS, font, rng)
        if rng.random() < 0.4:
            x = sheet.write(self._writer(rng)(_TEXTS.word(rng)[:1]), x, y, height * between(rng, 0.5, 1))
        x, half = sheet.mount(drawing, x + between(rng, 2, 15), y, height, rng)
        if rng.random() < 0.6:
            unit = self._writer(rng)(_TEXTS.unit(rng))
            x = sheet.write(unit, x + between(rng, 2, 15), y, height * between(rng, 0.5, 1.2))
        return x, y + half - top

    def _label(
        self, sheet: Sheet, x: float, top: float, height: float, rng: Generator
    ) -> tuple[float, float]:
        if rng.random() < 0.25:
            text = "abcdefg"[: int(between(rng, 1, 8))]
            drawing = set_type(read_as_written(text), {letter: clutter.ideograph(rng) for letter in text})
        else:
            drawing = self._writer(rng)(_phrase(rng, pick(rng, (1, 1, 2, 3)), 0.5))
        stretch, tone = between(rng, 0.7, 1.3), pick(rng, (1, 1, 0.7, 0.45))
        return sheet.write(drawing, x, top + 0.55 * height, height, stretch, tone), 1.15 * height

    def _ornament(
        self, sheet: Sheet, x: float, top: float, height: float, rng: Generator
    ) -> tuple[float, float]:
        is_dial = rng.random() < 0.75
        scale = min(height, USUAL_HEIGHT) / DIGIT_HEIGHT * (1 if is_dial else between(rng, 0.4, 1.6))
        # From further off a whole dial, a screw or a logo is as small as a digit, and round like a 0.
        scale *= between(rng, 0.14, 0.4) * (1 if is_dial else 1.5) if rng.random() < 0.55 else 1
        ink = _scaled(
            clutter.dial(pick(rng, self.fonts), rng) if is_dial else clutter.emblem(rng), scale, scale
        )
        press(sheet.ink, ink, x, top)
        return x + ink.shape[1] - 25, len(ink)


def _rule(
    sheet: Sheet, start: tuple[float, float], end: tuple[float, float], rng: Generator, tone: float = 0.9
) -> None:
    """A level or an upright line."""
    thick = pick(rng, (1, 2, 2, 3, 4))
    area = sheet.ink[_area(start[0], end[0] + thick, start[1], end[1] + thick)]
    np.maximum(area, tone, out=area)
