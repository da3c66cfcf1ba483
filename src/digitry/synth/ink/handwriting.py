"""Handwritten lines: one writer's forms, slant, spacing and habits, drawn with one pen."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from digitry.imaging.lines import BREAK, RAISED, SIGNS
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.ink import strokes
from digitry.synth.ink.copying import curl, hook, length, loosen
from digitry.synth.ink.drawing import (
    DIGIT_HEIGHT,
    MARGIN,
    TOP,
    Drawing,
    Mark,
    Token,
    blank,
    in_runs,
    marks_of,
)
from digitry.synth.ink.pen import LIFT, Pen, PenPath, bounds
from digitry.synth.ink.warps import Warp

_UNSTEADY = Warp(turn=0.2, slant=(-0.2, 0.2), width=(0.7, 1.4), bend=0.05)
_ALONE = Warp(turn=0.3, slant=(-0.3, 0.3), width=(0.65, 1.5), bend=0.075)
_FREE = Warp(turn=0.35, slant=(-0.3, 0.3), width=(0.55, 1.8), bend=0.1)
BLOTTING = 19.0
"""The most that a pen's width in pixels times the length of a glyph's strokes, in heights, may come to."""
_ARC = np.linspace(0, 1, 7)[:, None]


class Writer:
    """Someone who writes with the stroke font's forms, or along the skeletons of a font.

    One who writes `freely` adds hooks, and varies the characters that the stroke font lacks far more.
    """

    def __init__(self, font: Font, rng: Generator, freely: bool = False) -> None:
        self.font, self.rng, self.freely = font, rng, freely
        self.own_forms = rng.random() < 0.76
        self.habit = int(rng.random() * 2**30)
        self.care = between(rng, 0.3, 0.8)
        self.width = 2 ** between(rng, -0.4, 0.35 if rng.random() < 0.8 else 0.75)
        self.gap = pick(rng, (-0.02, 0.06, 0.11, 0.16, 0.22, 0.35, 0.5)) + between(rng, -0.04, 0.06)
        self.wobble = between(rng, 0.02, 0.11)
        self.cramped = rng.random() < 0.35
        self.joins = pick(rng, (0, 0, 0, 0, 0, 0.25, 0.7))

    def shape(self, character: str, warp: Warp) -> PenPath | None:
        """One character, in digit heights; None if this writer has no such character."""
        rng = self.rng
        if character in RAISED:
            path = self.shape("0123456789-"[RAISED.index(character)], warp)
            return None if path is None else path * 0.5 - (0, 0.22)
        if character in strokes.CHARACTERS and (self.own_forms or character in SIGNS):
            form = self.habit // ord(character) if rng.random() < 0.8 else None
            path = strokes.write(character, rng, form, self.care)
        elif glyph := self.font.glyph(character):
            path = glyph.path
            if character.isalnum() and (self.freely or rng.random() < 0.5):
                (low, high), loose = bounds(path), loosen(path, rng)
                if self.freely and character not in strokes.CHARACTERS:
                    loose, warp = curl(curl(loose, rng), rng), _FREE
                path = low + loose * max(*(high - low).tolist(), 0.3)
        else:
            return None
        path = hook(path, rng) if self.freely else path
        if character in ".,":
            # Points float up to half height, and commas grow into long strokes.
            size = between(rng, 0.7, 1.9) if character == "," else between(rng, 0.5, 1.6)
            lift = rng.random() ** 2 * (0.55 if character == "." else 0.3)
            return (path - (0, 0.95)) * size + (0, 0.95 - lift)
        return warp.path(path - (0.3, 0.5), rng) * (self.width, 1) + (0, 0.5)


def handwrite(tokens: Sequence[Token], font: Font, rng: Generator, freely: bool = False) -> Drawing:
    """`tokens` as one line of handwriting, by a new `Writer`."""
    writer, alone = Writer(font, rng, freely), len(tokens) == 1
    paths: list[PenPath] = []
    touches: list[PenPath] = []
    marks: list[Mark] = []
    text = "".join(token.character for token in tokens)
    zeros = len(text) - len(text.rstrip("0"))
    small_zeros = len(text) > zeros > 1 and rng.random() < 0.5
    zero_size, zero_lift, zero_width = between(rng, 0.36, 0.8), rng.random() ** 1.5, 2 ** between(rng, 0, 0.9)
    cursive = rng.random() < 0.6
    joined_zeros = rng.random() < 0.4
    x, previous, reaches = 0.0, None, [(0.0, 1.0)] * (not any(label.isdecimal() for _, label in tokens))
    for place, (character, label) in enumerate(tokens):
        path = None if character == " " else writer.shape(character, _ALONE if alone else _UNSTEADY)
        if path is None:
            marks += [Mark(BREAK, x, x + 0.6)] if label == BREAK else []
            x, previous = x + between(rng, 0.5, 0.7) * (character == " "), None
            continue
        size, drop = 1.0, 0.0
        if small_zeros and place >= len(text) - zeros:
            path = path * (zero_width, 1)
            size, drop = zero_size, (1 - zero_size) * (0.5 - zero_lift)
        elif not alone:
            size = 1 + writer.wobble * 1.3 * rng.normal() - (character == "0") * 0.3 * rng.random() ** 2
            drop = writer.wobble * rng.normal()
        path = (path - (0, 0.5)) * max(size, 0.5) + (0, 0.5 + drop)
        (left, top), (right, bottom) = (corner.tolist() for corner in bounds(path))
        reaches += [(top, bottom)] * (label.isdecimal() and size != zero_size)
        gap = writer.gap + between(rng, -0.07, 0.09)
        if character in SIGNS or text[place - 1] in SIGNS or right - left < 0.25:
            gap = max(gap, 0.05) + between(rng, 0.02, 0.14)
        if joined := cursive and character.islower() and text[place - 1].isalpha():
            gap = between(rng, 0, 0.15)
        elif writer.cramped and "," in (character, text[place - 1]):  # a comma tucks in under its neighbours
            gap = between(rng, -0.08, 0.06)
        elif character == text[place - 1] == "0" and joined_zeros:
            gap = between(rng, -0.08, 0.1)
        x += gap if paths or touches else 0
        path = np.add(path, (x - left, 0))
        if previous is not None and character not in SIGNS:
            if character == "0" and text[place - 1] in "056" and joined_zeros:
                paths.append(
                    _link(previous[np.nanargmin(previous[:, 1])], (x + (right - left) / 2, top), rng)
                )
            elif joined:
                paths.append(_link((x - gap - 0.1, 0.95), (x + 0.05, between(rng, 0.4, 0.9)), rng))
            elif rng.random() < writer.joins and previous[-2, 0] > x - gap - 0.2:
                paths.append(_link(previous[-2], path[0], rng))
        (touches if character in ".," and not freely and rng.random() < 0.25 else paths).append(path)
        if label and rng.random() < 0.03:  # gone over a second time
            paths.append(_UNSTEADY.bent(path, rng) + rng.normal(0, 0.03, 2))
        marks += marks_of(label, x, x + right - left)
        # A long flag or tail reaches over the neighbour.
        x += right - left - max(0.0, right - left - 0.75) * 0.6 * rng.random()
        previous = None if character in SIGNS else path
    if marks and not alone:
        paths += _flourish(x, rng)
    # The digits' band lies between where most of them reach and where the farthest does.
    tops, bottoms = zip(*(reaches or [(0, 1)]), strict=True)
    top, bottom = (
        0.7 * far(ends) + 0.3 * sum(ends) / len(ends) for far, ends in ((min, tops), (max, bottoms))
    )
    tall = max(bottom - top, 0.6)
    paths, touches = ([(path - (0, top)) / tall for path in group] for group in (paths, touches))
    marks = [Mark(mark.character, mark.left / tall, mark.right / tall) for mark in in_runs(marks)]
    # A broad pen would blot an intricate glyph.
    broadest = max(BLOTTING / (sum(map(length, paths)) + 1e-3), 2) if freely else np.inf
    return _ink(paths, touches, marks, alone, rng, broadest)


def scrawl(rng: Generator, widest: float = 2.5) -> Drawing:
    """Ink that says nothing."""
    return _ink([strokes.scribble(rng) * (between(rng, 0.8, widest), 1)], [], [], False, rng)


def _link(start: ArrayLike, end: ArrayLike, rng: Generator) -> PenPath:
    """The trail of a pen that was not lifted between two characters."""
    sag = 4 * _ARC * (1 - _ARC) * (0, between(rng, -0.05, 0.12))
    return np.concatenate([np.add(start, _ARC * np.subtract(end, start)) + sag, LIFT])


def _flourish(end: float, rng: Generator) -> list[PenPath]:
    """What people add that is not part of the number: a closing dash or dot, or an underline."""
    luck = rng.random()
    if luck < 0.08:
        point = np.add(
            strokes.write(pick(rng, "...,"), rng), (end + between(rng, 0.1, 0.3), -0.3 * rng.random())
        )
        start = np.array([end + between(rng, 0.1, 0.5), between(rng, 0.4, 0.9)])
        dash = _link(start, np.add(start, (between(rng, 0.25, 1.2), between(rng, -0.15, 0.05))), rng)
        return pick(rng, ([dash], [dash], [point], [point], [point, dash], [dash, np.add(dash, (0, 0.2))]))
    if luck < 0.1:
        return [_link(np.array([-0.1, between(rng, 1.1, 1.35)]), (end, between(rng, 1.05, 1.3)), rng)]
    return []


def _ink(
    paths: list[PenPath],
    touches: list[PenPath],
    marks: list[Mark],
    alone: bool,
    rng: Generator,
    broadest: float = np.inf,
) -> Drawing:
    """Slant the paths and draw them. `touches` are points and commas that the pen barely made."""
    if not paths:
        return Drawing(blank(3 * MARGIN), MARGIN, 2 * MARGIN)
    path = np.concatenate(paths + touches)
    path[:, 0] -= (between(rng, -0.3, 0.25) + between(rng, 0, pick(rng, (0.35, 0.35, 0.75)))) * (
        path[:, 1] - 0.5
    )
    (left, _), (right, _) = (corner.tolist() for corner in bounds(path))
    shift = MARGIN - left * DIGIT_HEIGHT
    ink = blank((right - left) * DIGIT_HEIGHT + 2 * MARGIN)
    width = 2 ** between(rng, 0.3, 2.9 if alone or rng.random() < 0.12 else 2.25)
    width = min(width, broadest)
    path, firm = path * DIGIT_HEIGHT + (shift, TOP), sum(map(len, paths))
    if touches:
        Pen(max(width, 2)).draw(ink, path[firm:], rng)
        ink *= between(rng, 0.35, 0.8)
    Pen.random(width, rng).draw(ink, path[:firm], rng)
    marks = [Mark(mark.character, *(shift + x * DIGIT_HEIGHT for x in mark[1:3])) for mark in marks]
    return Drawing(ink, MARGIN - width / 2, ink.shape[1] - MARGIN + width / 2, marks)
