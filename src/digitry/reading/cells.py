"""Reading the cells of a table, given their corners: cut each one out, see if it has ink, and read it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from digitry.reading.boxes import as_box, height_of, points
from digitry.reading.finding import Effort, ReadLines
from digitry.reading.results import Number
from digitry.reading.table_results import Cell

LEAST_ROWS, MOST_ROWS, MOST_COLUMNS = 32, 72, 1500
LEAST_INK = 0.018
"""Ink takes at least this share of the paper's light."""
CLEAR, FAINT = 0.33, 0.08
"""Shares of the table's usual ink. Below the first a mark may show through; below the second, be dirt."""
BLUR = 0.045
"""The blur that `refocused` takes out, in heights of the cell."""


def cut_cell(levels: Sequence[np.ndarray], corners: np.ndarray) -> np.ndarray:
    """A straight picture of what lies within four corners, from a `pyramid`."""
    top, right, bottom, left = abs(np.roll(corners, -1) - corners).tolist()
    tall = max((left + right) / 2, 1)
    rows = min(max(round(tall), LEAST_ROWS), MOST_ROWS)
    columns = min(max(round((top + bottom) / 2 * rows / tall), 8), MOST_COLUMNS)
    number = min(max(math.floor(math.log2(tall / rows) + 0.4), 0), len(levels) - 1)
    source = np.column_stack([corners.real, corners.imag]) / 2**number - 0.5
    grey = levels[number]
    first = (source.min(axis=0) - 2).clip(0, np.array(grey.shape[::-1]) - 1).astype(int)
    last = np.maximum(source.max(axis=0), first).astype(int) + 4
    target = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32) - 0.5
    matrix = cv2.getPerspectiveTransform(target, (source - first).astype(np.float32))
    part, flags = grey[first[1] : last[1], first[0] : last[0]], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(part, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _ink(cell: np.ndarray) -> np.ndarray:
    """The share of the light that ink takes at each pixel, without the lines that run through the cell."""
    rows, columns = cell.shape
    smooth = cv2.GaussianBlur(cell.astype(np.float32), (5, 5), rows / 45)
    # A median is no paper where writing is dense, and a closing follows the edges of shadows and fills.
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((rows // 3 | 1,) * 2, np.uint8))
    ink = (paper - smooth) / (paper + 20)
    for shape in ((1, int(0.7 * columns) | 1), (int(1.2 * rows) | 1, 1)):
        thick = cv2.dilate(ink, np.ones((3, 1) if shape[0] == 1 else (1, 3), np.uint8))
        ink = np.maximum(ink - cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones(shape, np.uint8)), 0)
    return ink


def has_neighbour(cell: np.ndarray, number: Number) -> bool:
    """Whether about as much ink again stands right beside a lone digit. The reader may have missed one."""
    corners, ink = points(number.box), _ink(cell)
    tall, (left, right) = height_of(number), (corners.real.min(), corners.real.max())
    band = ink[max(round(corners.imag.min()), 0) : max(round(corners.imag.max()), 1)]
    if not band.size:
        return False
    strokes = (band > 0.35 * band.max()).sum(axis=0)
    x = np.arange(len(strokes)) + 0.5
    apart, inner = np.maximum(left - x, x - right), np.minimum(x, len(x) - x) > 0.12 * len(cell)
    return bool(
        strokes[(apart > 0.15 * tall) & (apart < 1.2 * tall) & inner].sum()
        > 0.4 * strokes[apart <= 0.15 * tall].sum()
    )


def ink_of(cell: np.ndarray) -> float:
    """The share of the light that a cell's marks take, but for lines, specks and tails from next door."""
    (rows, columns), ink = cell.shape, _ink(cell)
    rim = round(0.08 * min(rows, columns))
    inner = ink[rim : rows - rim, rim : columns - rim]
    floor = 2.5 * float(np.median(inner))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        (ink > floor + 0.35 * (inner.max() - floor)).view(np.uint8)
    )
    strongest = 0.0
    for label, (x, y, width, height, area) in zip(range(1, count), stats[1:].tolist(), strict=True):
        above, beside = min(y, rows - y - height) <= rim, min(x, columns - x - width) <= rim
        shallow = min(y + height, rows - y) < 0.27 * rows or min(x + width, columns - x) < 0.2 * min(
            rows, columns
        )
        if max(width, height) >= min(0.2 * rows, 9) and not ((above or beside) and shallow):
            own = ink[y : y + height, x : x + width][labels[y : y + height, x : x + width] == label]
            strongest = max(strongest, float(np.sort(own)[-min(area, rows // 4)]) - floor)
    return strongest


def refocused(cell: np.ndarray) -> np.ndarray:
    """A cell of dark ink with some blur taken out, by Richardson's and Lucy's deconvolution."""
    rows, picture = len(cell), cell.astype(np.float32) + 1
    paper = cv2.blur(
        cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((rows // 2 | 1,) * 2, np.uint8)), (5, 5)
    )
    seen = (1 - picture / paper).clip(0)
    ink = seen = seen / (seen.max() + 1e-6) + 0.02
    for _ in range(10):
        ink = ink * cv2.GaussianBlur(seen / cv2.GaussianBlur(ink, (0, 0), BLUR * rows), (0, 0), BLUR * rows)
    return (220 - 200 * (ink / ink.max()) ** 1.5).astype(np.uint8)


def cell_of(numbers: Sequence[Number], corners: np.ndarray, trust: float = 1.0) -> Cell:
    """A cell with ink. It is sure only if it holds one number, and `trust` is whole."""
    if not numbers:
        return Cell("", None, 0.0, False, True, as_box(corners))
    trust *= 1 if len(numbers) == 1 else 0.5
    confidence = round(trust * min(number.confidence for number in numbers), 4)
    text, value = " ".join(number.text for number in numbers), numbers[0].value if len(numbers) == 1 else None
    return Cell(text, value, confidence, trust == 1 and numbers[0].sure, True, as_box(corners))


def ink_shares(levels: Sequence[np.ndarray], corners: np.ndarray, inverted: bool) -> np.ndarray:
    """Each cell's ink, as a share of what is usual in the table. `inverted`: it is lighter than the paper."""
    pictures = (cut_cell(levels, own) for own in corners.reshape(-1, 4))
    inks = np.array([ink_of(255 - picture if inverted else picture) for picture in pictures])
    marked = inks[inks > max(LEAST_INK, 0.25 * inks.max(initial=0))]
    return (inks * (inks > LEAST_INK) / (np.median(marked) if len(marked) else 1)).reshape(corners.shape[:-1])


def read_cells(
    read_lines: ReadLines,
    levels: Sequence[np.ndarray],
    corners: np.ndarray,
    shares: np.ndarray,
    inverted: bool,
) -> list[Cell]:
    """Cells, from the corners and the `ink_shares` of each.

    Faint ink counts if it reads as a number. The fainter it is, and the shorter, the more it takes.
    """
    cells = [Cell("", None, 1.0, True, False, as_box(own)) for own in corners]
    for effort, chosen in (
        (Effort.FULL, shares >= CLEAR),
        (Effort.TENTATIVE, shares < CLEAR),
    ):
        pictures = [cut_cell(levels, own) for own in corners[chosen]]
        readings = read_lines(pictures, effort=effort)
        for place, picture, numbers in zip(np.flatnonzero(chosen).tolist(), pictures, readings, strict=True):
            lone = len(numbers) == 1 and len(numbers[0].text) == 1
            part = lone and has_neighbour(255 - picture if inverted else picture, numbers[0])
            cell = cell_of(numbers, corners[place], 0.6 if part else 1)
            share, long = shares[place], len(cell.text) > 1
            if share >= CLEAR or (share > FAINT and long and cell.confidence > 0.1):
                cells[place] = cell
            elif cell.confidence > (
                0.3 if long else 0.5 if share > 0.6 * CLEAR else 0.8 if share > FAINT else 1
            ):
                cells[place] = cell_of(numbers, corners[place], 0.7)
    # Out of focus, the holes of a 6, an 8 or a 9 close up. A sharper look mends only the guess.
    doubted = [place for place, cell in enumerate(cells) if len(cell.text) == 1 and not cell.sure]
    pictures = [cut_cell(levels, corners[place]) for place in doubted]
    readings = read_lines([refocused(255 - picture if inverted else picture) for picture in pictures])
    for place, numbers in zip(doubted, readings, strict=True):
        first, second = cells[place], cell_of(numbers, corners[place])
        if len(second.text) == 1 and second.text != first.text and second.confidence > 0.7 * first.confidence:
            cells[place] = replace(
                first,
                text=second.text,
                value=second.value,
                confidence=min(first.confidence, second.confidence, 0.5),
            )
    return cells
