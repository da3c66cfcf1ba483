"""Every table on a page: from a PDF's own text where it has any, and otherwise from the pixels."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.grey import Grey
from digitry.imaging.load import Picture, load_image, load_typeset, rereadable
from digitry.imaging.pdf_text import Typeset
from digitry.reading.boxes import placed_box, points
from digitry.reading.classifier import checked_confidence
from digitry.reading.crops import Crop, checked_angle, turn
from digitry.reading.patterns import Expectation
from digitry.reading.pipeline import Pipeline
from digitry.reading.reader import NumberReader, WordReader
from digitry.reading.resolving import ModelName, resolve
from digitry.reading.tables.columns import Column
from digitry.reading.tables.drafts import Draft
from digitry.reading.tables.geometry import bounds
from digitry.reading.tables.proofreading import is_garbled
from digitry.reading.tables.results import Table, Tables
from digitry.reading.tables.scans import scanned_tables
from digitry.reading.tables.settling import Knowledge, review
from digitry.reading.tables.typeset import printed_tables

MIN_CONFIDENCE = 0.85
"""Stricter than for one number, since a page has many cells to go wrong, and checking one is quick."""

Region = tuple[int, int, int, int]


def read_tables(image: Picture, *, page: int | None = None, **options: Any) -> Tables:
    """Every table in a path, bytes, a PIL image or an array, in reading order. `page` counts from 1.

    The options are `model`, `word_model`, `crop`, `rotate`, `min_confidence` and `threads`; `pattern`,
    `decimals`, `minimum` and `maximum` for all the numbers; and `columns`, as `NAME[=PATTERN][@MIN..MAX]`.
    """
    return TableReader.of(**options).read(load_page(image, None, page))


def read_table(image: Picture, **options: Any) -> Table:
    """The largest of `read_tables`, or a table with no rows."""
    return read_tables(image, **options).largest


@dataclass(frozen=True)
class TextPage:
    """A PDF's page with words of its own. Its pixels are drawn only if they are needed."""

    typeset: Typeset
    source: Picture
    page: int | None

    @property
    def size(self) -> int:
        return self.typeset.proof.size


def load_page(source: Picture, name: str | None = None, page: int | None = None) -> TextPage | Grey:
    source = rereadable(source, name)
    typeset = load_typeset(source, name, page)
    return TextPage(typeset, source, page) if typeset else load_image(source, name, page)


@dataclass(frozen=True)
class TableReader:
    """A model with checked options, for any number of pages."""

    reader: NumberReader
    word_model: ModelName | WordReader
    knowledge: Knowledge
    crop: Crop | None
    rotate: float | None
    min_confidence: float
    threads: int | None

    @classmethod
    def of(
        cls,
        *,
        model: ModelName | NumberReader = "numbers",
        word_model: ModelName | WordReader = "words",
        crop: Crop | str | Region | None = None,
        rotate: float | None = None,
        columns: Iterable[Column | str] | None = None,
        pattern: str | None = None,
        decimals: int | None = None,
        minimum: float | None = None,
        maximum: float | None = None,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> "TableReader":
        reader, region = resolve(model, NumberReader), None if crop is None else Crop.of(crop)
        if region and region.expectation(Expectation()):
            raise DigitryError(f"crop {crop!r}: a table's crop is X,Y,W,H alone")
        named = tuple(map(Column.of, [columns] if isinstance(columns, str) else columns or ()))
        knowledge = Knowledge(Expectation(pattern, decimals, minimum, maximum), named)
        for column in range(len(named) + 1):
            knowledge.of(column).check(reader.alphabet)
        if word_model != "words":  # The shipped one is loaded only if a page needs it.
            word_model = resolve(word_model, WordReader)
        usual = max(reader.min_confidence, MIN_CONFIDENCE)
        line = usual if min_confidence is None else checked_confidence(min_confidence)
        return cls(
            reader,
            word_model,
            knowledge,
            region,
            None if rotate is None else checked_angle(rotate),
            line,
            threads,
        )

    def read_many(self, pages: Sequence[TextPage | Grey]) -> list[Tables]:
        return list(map(self.read, pages))

    def read(self, page: TextPage | Grey) -> Tables:
        if not isinstance(page, TextPage):
            grey = turn(page, self.rotate or 0)
            return self._scanned(grey, self._region(grey.shape))
        if (self.rotate or 0) % 90:
            return self.read(load_image(page.source, page=page.page))
        typeset = _turned(page.typeset, self.rotate or 0)
        drafts, pictures, words = printed_tables(typeset, self._region(typeset.shape))
        if is_garbled(typeset, words, self._pipeline):
            return self.read(load_image(page.source, page=page.page))
        tables = self._reviewed(drafts, (0, 0, typeset.shape[1], typeset.shape[0]))
        if pictures:
            rest = _without(turn(load_image(page.source, page=page.page), self.rotate or 0), typeset, tables)
            for left, top, right, bottom in pictures:
                tables += self._scanned(rest, (left, top, right, bottom), blank=False)
            tables.sort(key=lambda table: min(y for _, y in table.box))
        return tables

    @property
    def _pipeline(self) -> Pipeline:
        return self.reader.pipeline(self.word_model, self.min_confidence, self.threads)

    def _region(self, shape: tuple[int, ...]) -> Region:
        return self.crop.within(shape) if self.crop else (0, 0, shape[1], shape[0])

    def _scanned(self, grey: Grey, region: Region, blank: bool = True) -> Tables:
        (left, top, right, bottom), settled = region, self.rotate is not None
        drafts = scanned_tables(grey[top:bottom, left:right], self._pipeline, settled, blank)
        return self._reviewed(drafts, region)

    def _reviewed(self, drafts: Sequence[Draft], region: Region) -> Tables:
        for draft in drafts:
            draft.move(lambda box: placed_box(box, region))
        return Tables(review(draft, self.knowledge) for draft in drafts)


def _turned(page: Typeset, degrees: float) -> Typeset:
    """By quarter turns, clockwise."""
    shape = page.shape[::-1] if degrees % 180 else page.shape
    before, after = (complex(own[1], own[0]) / 2 for own in (page.shape, shape))
    corners = after + (page.corners - before) * cmath.rect(1, math.radians(degrees))
    return page._replace(corners=corners, shape=shape, proof=turn(page.proof, degrees)) if degrees else page


def _without(grey: Grey, page: Typeset, tables: Tables) -> Grey:
    """The page's picture with its own words, and the tables that they make, painted out."""
    words = bounds(page.corners)
    margins = abs(page.corners[:, 3] - page.corners[:, 0])[:, None] * np.array([-0.1, -0.3, 0.1, 0.4])
    boxes = bounds(np.array([points(table.box) for table in tables]).reshape(-1, 4)) + np.array(
        [-4, -4, 4, 4]
    )
    rest, paper = grey.copy(), np.median(grey[::8, ::8])
    for left, top, right, bottom in (
        np.concatenate([words + margins, boxes]).clip(0).round().astype(int).tolist()
    ):
        rest[top:bottom, left:right] = paper
    return rest
