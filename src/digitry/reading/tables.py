"""Reading a table: by its grid if it has one, and else by where its numbers stand."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from digitry.engine.threads import map_on_threads
from digitry.errors import DigitryError
from digitry.imaging.grid import Grid, cell_corners, find_grids, split_cells
from digitry.imaging.load import Picture, load_image
from digitry.imaging.rules import WORKING_PIXELS, FlatPage, flatten_page
from digitry.imaging.straightening import Straightening
from digitry.reading.boxes import as_box, height_of, placed_box, points
from digitry.reading.cells import CLEAR, cell_of, cut_cell, ink_shares, read_cells
from digitry.reading.columns import Marks, lay_out
from digitry.reading.crops import Crop, checked_angle, turn
from digitry.reading.finding import Effort, Finder, Page
from digitry.reading.models import ModelName, resolve
from digitry.reading.patterns import Expectation
from digitry.reading.phrases import NUMERIC, WORTH_READING
from digitry.reading.reader import NumberReader
from digitry.reading.results import Number
from digitry.reading.table_results import Cell, Table
from digitry.reading.words import BELIEVED

SAMPLE, CONVINCING = 12, 0.75
"""A glance at this many cells tells which way is up. With this mean confidence, the first way is taken."""
CELLS_AT_ONCE = 256
PLAIN_LINES = 0.85
MIN_CONFIDENCE = 0.85
"""Stricter than for one number, since a page has many cells to go wrong, and checking one is quick."""


def read_table(image: Picture, **options: Any) -> Table:
    """Read the most prominent table in a path, bytes, a PIL image or an array.

    The options are `model`, `crop`, `rotate`, `min_confidence` and `threads`, as in `read_tables`.
    """
    return read_tables([image], **options)[0]


def read_tables(
    images: Iterable[Picture],
    *,
    model: ModelName | NumberReader = "numbers",
    crop: Crop | str | tuple[int, int, int, int] | None = None,
    rotate: float = 0,
    min_confidence: float | None = None,
    threads: int | None = None,
) -> list[Table]:
    """The table of each picture, turned clockwise by `rotate` degrees and then searched within `crop`."""
    reader = resolve(model, NumberReader)
    usual = max(reader.min_confidence, MIN_CONFIDENCE)
    finder = reader.finder(usual if min_confidence is None else min_confidence, threads)
    angle, region = checked_angle(rotate), None if crop is None else Crop.of(crop)
    if region and region.expectation(Expectation()):
        raise DigitryError(f"crop {crop!r}: a table's crop is X,Y,W,H alone")
    tables = []
    for image in images:
        grey = turn(load_image(image), angle)
        left, top, right, bottom = region.within(grey.shape) if region else (0, 0, *grey.shape[::-1])
        table = _table(finder, grey[top:bottom, left:right])
        cells = [
            tuple([replace(cell, box=placed_box(cell.box, (left, top, right, bottom))) for cell in row])
            for row in table.cells
        ]
        tables.append(replace(table, cells=tuple(cells)))
    return tables


def _grids(grey: np.ndarray, threads: int | None) -> tuple[FlatPage, list[Grid]]:
    flat = flatten_page(grey, threads=threads)
    grids = find_grids(flat)
    if not grids and min(grey.shape) > 200:  # Seen from close by, lines are too thick to be ridges.
        smaller = flatten_page(grey, min(grey.size, WORKING_PIXELS) / 6)
        # At this size a column of writing can pass for a line, but not for one as plain as those.
        grids = [grid for grid in find_grids(smaller) if grid.support > PLAIN_LINES]
        flat = smaller if grids else flat
    return flat, grids


def _table(finder: Finder, grey: np.ndarray) -> Table:
    jobs: list[Callable[[], Any]] = [
        lambda: _grids(grey, finder.threads),
        lambda: finder.survey(finder.search(grey)),
    ]
    (flat, grids), page = map_on_threads(lambda job: job(), jobs, finder.threads)
    cores = _cores(page, flat)
    if grids and _is_the_table(grids[0], cores):
        others = [grid for grid in grids[1:] if grid.cells >= 4 and grid.support > 0.8]
        rivals = sum(grid.merit > 0.02 * grids[0].merit for grid in others)
        return Table(_ruled(finder, page, flat, grids[0].sparing(cores)), ruled=True, other_grids=rivals)
    return _unruled(finder, page, flat, grey.shape)


def _cores(page: Page, flat: FlatPage) -> np.ndarray:
    """(numbers, 4): on the flat page, the corners of each number's middle, which no line should cross."""
    numbers = [phrase for phrase in page.phrases if phrase.numeric > NUMERIC and phrase.score > 0.9]
    corners = [phrase.corners(-min(0.4, 0.35 * phrase.length / phrase.height), -0.3) for phrase in numbers]
    return flat.place(page.source(np.array(corners, complex).reshape(-1, 4)))


def _is_the_table(grid: Grid, cores: np.ndarray) -> bool:
    """Squared paper cuts numbers up, a frame or a margin lumps them together, and a stray box misses them."""
    if len(cores) < 4:
        return True
    cells = grid.cell_numbers(cores.mean(axis=1))
    inside = cells >= 0
    if inside.sum() < 0.25 * len(cores) and len(cores) > grid.cells:
        return False
    cut = (np.ptp(grid.cell_numbers(cores[inside]), axis=1) > 0).sum()
    lumped = inside.sum() - len(np.unique(cells[inside]))
    return bool(max(cut, lumped) <= 0.4 * inside.sum())


def _ruled(finder: Finder, page: Page, flat: FlatPage, grid: Grid) -> tuple[tuple[Cell, ...], ...]:
    corners = flat.source(cell_corners(flat, grid))
    shares = ink_shares(page.levels, page.placed(corners), flat.inverted)
    # However faint, what the detector takes for a word is ink.
    words = [word for word in page.phrases if word.score > BELIEVED and word.length > 1.3 * word.height]
    places = grid.cell_numbers(flat.place(page.source(np.array([word.centre for word in words], complex))))
    numeric = np.full(shares.shape, np.nan)
    np.fmax.at(numeric.ravel(), places[places >= 0], np.array([word.numeric for word in words])[places >= 0])
    shares = np.where(np.isnan(numeric), shares, np.maximum(shares, CLEAR))
    written = corners[shares >= CLEAR]
    sample = page.placed(written[:: max(1, len(written) // SAMPLE)])

    def quality(quarters: int) -> float:
        pictures = [cut_cell(page.levels, own) for own in np.roll(sample, -quarters, axis=1)]
        readings = finder.read_lines(pictures, effort=Effort.GLANCE)
        return sum(numbers[0].confidence for numbers in readings if numbers) / max(len(sample), 1)

    # Lone digits tell the detector little about which way is up, so the reader has the last word.
    likeliest = round(np.angle(page.turn * page.direction / flat.straightening.direction) / (np.pi / 2)) % 4
    quarters, first = likeliest, quality(likeliest)
    if first < CONVINCING:
        qualities = [first + 0.08 if own == likeliest else quality(own) for own in range(4)]
        quarters = int(np.argmax(np.array(qualities) + np.array([0.08, 0, 0, 0])))
    corners = np.roll(np.rot90(corners, quarters), -quarters, axis=2)
    cells = _cells(finder, page, corners, np.rot90(shares, quarters), flat.inverted)
    lettered = np.rot90(numeric < WORTH_READING, quarters) & finder.latin
    rows = zip(cells, lettered, np.rot90(split_cells(flat, grid), quarters), strict=True)
    return tuple(tuple(map(_checked, *row)) for row in rows)


def _checked(cell: Cell, lettered: bool, split: bool) -> Cell:
    """In a word of letters, a doubtful character or two are its g or its O. A split cell may be two."""
    if lettered and not cell.sure and len(cell.text) < 3 and cell.confidence < 0.7:
        return replace(cell, text="", value=None, confidence=0.0)
    if split and cell.ink:
        return replace(cell, confidence=min(cell.confidence, 0.5), sure=False)
    return cell


def _cells(
    finder: Finder, page: Page, corners: np.ndarray, shares: np.ndarray, inverted: bool
) -> tuple[tuple[Cell, ...], ...]:
    boxes, cells = corners.reshape(-1, 4), list[Cell]()
    for first in range(0, len(boxes), CELLS_AT_ONCE):
        part = slice(first, first + CELLS_AT_ONCE)
        cells += read_cells(
            finder.read_lines, page.levels, page.placed(boxes[part]), shares.ravel()[part], inverted
        )
    cells = [replace(cell, box=as_box(box)) for cell, box in zip(cells, boxes, strict=True)]
    return tuple(
        tuple(cells[start : start + shares.shape[1]]) for start in range(0, len(cells), shares.shape[1])
    )


def _unruled(finder: Finder, page: Page, flat: FlatPage, shape: tuple[int, ...]) -> Table:
    found = finder.numbers(page)
    numbers = [page.restored(item.number) for item in found]
    # A doubtful mark may stand in a row and a column, but it makes none.
    firm = [number for number in numbers if number.confidence >= 0.5 or len(number.text) > 1]
    if not firm:
        return Table()
    read = {id(item.phrase) for item in found}
    tall = float(np.median([height_of(number) for number in firm]))
    words = [
        page.source(phrase.corners())
        for phrase in page.phrases
        if id(phrase) not in read and phrase.score > BELIEVED and 0.6 < phrase.height / tall < 1.5
    ]
    turning = Straightening.turning(shape, page.direction * page.turn)
    layout = lay_out(
        _marks([points(number.box) for number in firm]),
        _marks(words),
        turning,
        flat.ruling(turning.direction),
    )
    corners = layout.corners

    members: dict[tuple[int, int], list[Number]] = defaultdict(list)
    numbers.sort(key=lambda number: (points(number.box)[0] / turning.direction).real)
    centres = np.array([points(number.box).mean() for number in numbers])
    for number, centre, row, column in zip(numbers, centres, *layout.places(centres), strict=True):
        own = corners[row, column]
        apart = (centre - own.mean()) / turning.direction
        if number in firm or (abs(apart.imag) < tall and abs(apart.real) < abs(own[1] - own[0]) / 2):
            members[row, column].append(number)
    # Each cell is read whole too, for the ink that the detector missed: an entry, or the end of one.
    shares = ink_shares(page.levels, page.placed(corners), flat.inverted)
    cells = [
        [replace(cell, sure=not cell.ink) for cell in row]
        for row in _cells(finder, page, corners, shares, flat.inverted)
    ]
    for (row, column), own in members.items():
        cells[row][column] = _reconciled(cell_of(own, corners[row, column]), cells[row][column])
    return Table(tuple(map(tuple, cells)))


def _reconciled(found: Cell, whole: Cell) -> Cell:
    """The better of two readings of a cell. It is unsure if the whole cell plausibly says something else."""
    if whole.text == found.text or len(whole.text) < len(found.text) or whole.confidence < 0.2:
        return found
    better = max(found, whole, key=lambda cell: len(cell.text) * cell.confidence**0.5)
    return replace(better, confidence=min(found.confidence, whole.confidence, 0.5), sure=False)


def _marks(boxes: Sequence[np.ndarray]) -> Marks:
    corners = np.array(boxes, complex).reshape(-1, 4)
    starts, ends = corners[:, [0, 3]].mean(axis=1), corners[:, [1, 2]].mean(axis=1)
    return Marks(starts, ends, abs(corners[:, 3] - corners[:, 0]))
