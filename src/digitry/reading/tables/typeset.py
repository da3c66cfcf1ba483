"""The tables of a PDF's page, from its own words. Its rules are the straight edges that show on it."""

import re
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from digitry.imaging.pdf_text import RAISED, UNKNOWN, Typeset
from digitry.reading.results import Box
from digitry.reading.tables.cells import Arrangement, Plan, Span, joined, lay_out
from digitry.reading.tables.drafts import Draft, Entry, unread
from digitry.reading.tables.geometry import as_boxes, bounds, corners_of, type_size
from digitry.reading.tables.results import is_dash

TYPED_RULE = re.compile(r"[-=─━═+|]{6,}")
TOUCHING = 0.15
"""In heights. A space is twice as wide."""
EDGE = 14
"""Greys that differ by this much, two pixels apart, make an edge."""
SHORTEST_RULES = 1.8, 1.1
"""In ems: level, and upright."""
FEWEST_STRAYS, SURROUNDINGS = 12, 6
"""So many marks like letters may be a picture of a table, which is taken to reach so many ems beyond them."""


class Printed(NamedTuple):
    drafts: list[Draft]
    pictures: list[list[int]]
    """The regions outside its tables that may hold a picture of one."""
    words: list[int]
    """The numbers of the words in its tables."""


def printed_tables(page: Typeset, region: tuple[int, int, int, int]) -> Printed:
    """The tables within the left, top, right and bottom of `region`."""
    zoom, heights = page.zoom, abs(page.corners[:, 3] - page.corners[:, 0])
    kinds = np.array(
        [(any(map(str.isdigit, text)) or is_dash(text), text[0].isupper()) for text in page.texts]
    )
    kinds[:, 1] &= ~kinds[:, 0]
    typed = np.array([bool(TYPED_RULE.fullmatch(text)) for text in page.texts])
    shown = _within(page.corners, region) & _shows(page.proof, bounds(page.corners) * zoom)
    chosen = np.flatnonzero(shown & ~typed)
    measured = chosen if len(chosen) else slice(None)
    em = type_size(heights[measured], kinds[measured, 0])

    rules, strays = (own / zoom for own in _marks(page.proof, page.corners * zoom, em * zoom))
    middles = (page.corners[typed] + page.corners[typed, ::-1]) / 2
    rules = np.concatenate([rules, bounds(middles)]).clip(region[:2] * 2, region[2:] * 2)
    rules = corners_of(rules[(rules[:, 2:] - rules[:, :2]).max(axis=1) > em])
    strays = corners_of(strays)[_within(corners_of(strays), region)]

    corners, texts = page.corners[chosen], [page.texts[word] for word in chosen]
    quarters = np.round(np.angle(corners[:, 1] - corners[:, 0]) / (np.pi / 2)).astype(int) % 4
    usual = int(np.bincount(quarters, minlength=1).argmax())
    direction = 1j**usual
    plan = lay_out(bounds(corners / direction), kinds[chosen], bounds(rules / direction), em)
    marks = plan.in_ems(bounds(strays / direction))
    free = ~np.any([table.grid.holds(marks) for table in plan.tables] or [np.zeros(len(marks))], axis=0)
    return Printed(
        [_draft(table, plan, direction, texts, quarters != usual, marks) for table in plan.tables],
        _pictures(bounds(strays)[free], em, region),
        [word for table in plan.tables for word in chosen[table.words[:, -1].astype(int)].tolist()],
    )


def _pictures(strays: np.ndarray, em: float, region: tuple[int, int, int, int]) -> list[list[int]]:
    """The box round each band of the page that has many marks like letters, which are no text."""
    strays, margin = strays[np.argsort(strays[:, 1])], SURROUNDINGS * em
    bands = np.split(strays, np.flatnonzero(np.diff(strays[:, 1]) > 2 * margin) + 1)
    boxes = [
        np.r_[own[:, :2].min(axis=0) - margin, own[:, 2:].max(axis=0) + margin]
        for own in bands
        if len(own) >= FEWEST_STRAYS
    ]
    return [box.clip(region[:2] * 2, region[2:] * 2).astype(int).tolist() for box in boxes]


def _within(corners: np.ndarray, region: tuple[int, int, int, int]) -> np.ndarray:
    (left, top, right, bottom), points = region, corners.mean(axis=1)
    return (points.real >= left) & (points.real < right) & (points.imag >= top) & (points.imag < bottom)


def _shows(proof: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Whether each word leaves a mark. One may be white on white, clipped away or blacked out."""
    whole = (boxes + np.array([0, 0, 1, 2])).clip(0, proof.shape[::-1] * 2).astype(int).tolist()
    parts = (proof[top:bottom, left:right] for left, top, right, bottom in whole)
    ranges = (cv2.minMaxLoc(part)[:2] if part.size else (0, 0) for part in parts)
    return np.array([lightest - darkest > 2 for darkest, lightest in ranges], bool)


def _marks(proof: np.ndarray, words: np.ndarray, em: float) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of the rules, and of the other marks that are no words."""
    down = words[:, 3] - words[:, 0]
    along = down * -1j
    covers = [np.full_like(proof, 255) for _ in range(2)]
    # A rule may pass close by a word, where nothing else is looked for.
    for cover, (rise, drop, side) in zip(covers, ((0.05, 0.05, 0), (0.45, 0.45, 0.25)), strict=True):
        grown = (
            words + np.outer(down, [-rise, -rise, drop, drop]) + np.outer(along, [-side, side, side, -side])
        )
        for left, top, right, bottom in (bounds(grown) + np.array([0, 0, 1, 1])).clip(0).astype(int).tolist():
            cover[top:bottom, left:right] = 0
    rules, rest = [], np.zeros_like(proof)
    for upright, shortest in enumerate(SHORTEST_RULES):
        shape = (lambda long, short: (long, short)) if upright else (lambda long, short: (short, long))
        steps = cv2.morphologyEx(proof, cv2.MORPH_GRADIENT, np.ones(shape(1, 3), np.uint8))
        edges = cv2.threshold(steps, EDGE, 255, cv2.THRESH_BINARY)[1] & covers[0]
        long = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape(int(shortest * em) | 1, 1), np.uint8))
        rest = (
            cv2.subtract(edges, long)
            if not upright
            else cv2.subtract(rest, cv2.dilate(long, np.ones((3, 3), np.uint8)))
        )
        boxes = _outlines(long)
        across = [0, 2] if upright else [1, 3]
        boxes = boxes[np.ptp(boxes[:, across], axis=1) < 0.8 * em]
        boxes[:, across] = boxes[:, across].mean(axis=1, keepdims=True)
        rules.append(boxes)
    strays = _outlines(rest & covers[1])
    sizes = (strays[:, 2:] - strays[:, :2]) / em
    return np.concatenate(rules), strays[(sizes[:, 1] > 0.55) & (sizes[:, 1] < 3) & (sizes[:, 0] > 0.2)]


def _outlines(mask: np.ndarray) -> np.ndarray:
    found = [
        cv2.boundingRect(own) for own in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    boxes = np.array(found, float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def _glued(words: list[tuple[str, list[float]]]) -> list[str]:
    """A line's words. A PDF may set the parts of one word apart, and so a raised mark."""
    found = [words[0][0]]
    for (_, before), (text, box) in pairwise(words):
        height = before[3] - before[1]
        raised = box[3] - box[1] < 0.95 * height and before[3] - box[3] > 0.2 * height
        if abs(box[0] - before[2]) < TOUCHING * height:
            found[-1] += text.translate(RAISED) if raised else text
        else:
            found.append(text)
    return found


def _draft(
    table: Arrangement,
    plan: Plan,
    direction: complex,
    texts: list[str],
    turned: np.ndarray,
    marks: np.ndarray,
) -> Draft:
    marks = marks[table.grid.holds(marks)]
    inked = set(zip(*(own.tolist() for own in table.grid.places(marks)), strict=True))
    boxes, numbers = table.words[:, :4].tolist(), table.words[:, -1].astype(int).tolist()
    entries = {}
    for span, lines in table.cells.items():
        own = sorted(numbers[word] for line in lines for word in line)
        if any(turned[word] for word in own):
            text = " ".join(texts[word] for word in own)
        else:
            text = joined([_glued([(texts[numbers[word]], boxes[word]) for word in line]) for line in lines])
        entries[span] = Entry(text, ink=bool(text), exact=True) if text or span[:2] not in inked else unread()
        if UNKNOWN in text or span[:2] in inked:
            entries[span].doubt()

    def place(spans: list[Span]) -> list[Box]:
        return as_boxes(corners_of(plan.in_pixels(table.boxes(spans))) * direction)

    return Draft(table, entries, place)
