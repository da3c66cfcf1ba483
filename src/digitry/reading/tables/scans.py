"""The tables of a scan, a photo or a screenshot. Structure comes first, and only cells are read."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from digitry.imaging.lines import UNREAD
from digitry.reading.detect import Detection
from digitry.reading.orientation import LEVEL
from digitry.reading.patterns import Expectation
from digitry.reading.pipeline import Pipeline
from digitry.reading.recognise import Line
from digitry.reading.rectify import MARGIN, Patch, cut_patch
from digitry.reading.results import Box, Word
from digitry.reading.spots import Spot
from digitry.reading.tables.cells import HEIGHT, Arrangement, Span, joined
from digitry.reading.tables.columns import figures
from digitry.reading.tables.drafts import UNCLEAR_TURN, Draft, Entry, unread
from digitry.reading.tables.geometry import as_boxes, corners_of
from digitry.reading.tables.ink import CLEAR, FAINT, LEAST_INK, cut_cell, ink_of
from digitry.reading.tables.phrases import Contents, contents
from digitry.reading.tables.survey import Survey, survey

UPSIDE_DOWN = 0.02
"""From this probability on, a page's orientation is in doubt."""
LARGER, LARGEST = 1.45, 4
"""Beside the usual writing: a spot that may be a block of it, and one too large for a cell."""
IN_A_CELL = 0.995
"""The probability that a spot in a cell is writing."""
FAINTLY_LEGIBLE = 0.7, 0.3
"""The confidence from which faint ink counts: as one character, and as several."""
EM_DASH, EN_DASH = 0.8, 0.45
"""In ems, the least length of each."""
SAMPLE = 12
"""So many cells tell how dark a table's writing is."""
LEADER = re.compile(rf"(?: ?[.·,{UNREAD}]){{2,}}$")


def scanned_tables(grey: np.ndarray, pipeline: Pipeline, settled: bool) -> list[Draft]:
    """`settled` says that the picture is the right way up."""
    detection = pipeline.detect(grey, settled=settled)
    detection = replace(detection, spots=(spots := _writing(detection)))
    corners = np.array([spot.corners() for spot in spots], complex).reshape(-1, 4)
    page = survey(grey, corners, np.array([spot.numeric > 0.5 for spot in spots], bool), detection.direction)
    return [_Scan(table, page, detection, pipeline).draft() for table in page.plan.tables]


def _writing(detection: Detection) -> list[Spot]:
    """Seen from afar, a paragraph or a column is like one large word. Such a spot lies over others."""
    spots = detection.spots
    centres, heights = (np.array([own[field] for own in spots]) for field in (0, 3))
    usual = np.median(np.repeat(heights, [1 + 9 * (spot.score > 0.95) for spot in spots])) if spots else 0

    def stands(spot: Spot) -> bool:
        level = (spot.direction / detection.direction).real > LEVEL
        if level and spot.height < LARGER * usual:
            return True
        apart = (centres - spot.centre) / spot.direction
        under = (abs(apart.real) < spot.length / 2) & (abs(apart.imag) < spot.height / 2)
        return bool(spot.height < LARGEST * usual and under.sum() < 2 and (level or spot.score > 0.95))

    return list(filter(stands, spots))


@dataclass
class _Scan:
    """Reads one table. Boxes are in its ems."""

    table: Arrangement
    page: Survey
    detection: Detection
    pipeline: Pipeline

    def draft(self) -> Draft:
        cells = contents(self.table, len(self.detection.spots), self.page.plan.in_ems(self.page.marks))
        written = {span: cell for span, cell in cells.items() if cell.phrases}
        lines = iter(self.pipeline.lines(self._patches(written), words=True))
        entries = {}
        for span, cell in written.items():
            entries[span] = self._entry([(phrase.line, next(lines)) for phrase in cell.phrases])
            if cell.strays:
                entries[span].doubt()
        rest = {span: cell for span, cell in cells.items() if not cell.phrases}
        for span, cell in list(rest.items()):
            if len(cell.dashes) and not cell.strays:
                entries[span] = Entry(" ".join(map(self._dash, rest.pop(span).dashes)), ink=True)
        sample = [cell.inside for cell in written.values()][:: len(written) // SAMPLE + 1]
        entries |= self._undetected(rest, sample)
        doubts = [UNCLEAR_TURN] * (self.detection.upside_down > UPSIDE_DOWN)
        return Draft(self.table, entries, self._place, doubts)

    def _source(self, boxes: np.ndarray) -> np.ndarray:
        return self.page.flat.source(corners_of(self.page.plan.in_pixels(boxes.reshape(-1, 4))))

    def _place(self, spans: list[Span]) -> list[Box]:
        return as_boxes(self._source(self.table.boxes(spans)))

    def _dash(self, box: np.ndarray) -> str:
        length = box[2] - box[0] - 1 / self.page.plan.em  # Blur adds a pixel.
        return "—" if length > EM_DASH else "–" if length > EN_DASH else "-"

    def _patches(self, cells: dict[Span, Contents]) -> list[Patch]:
        """A patch for each phrase, which stops at its cell's sides so as to leave out its neighbours."""
        spots, levels = self.detection.spots, self.detection.levels
        phrases = [(span, phrase) for span, cell in cells.items() for phrase in cell.phrases]
        kinds: dict[int, list[float]] = defaultdict(list)
        for span, phrase in phrases:
            kinds[span.column] += [spots[phrase.word].numeric] * (span.row >= self.table.header_rows)
        usual = {column: float(np.median(own or 0)) for column, own in kinds.items()}
        patches = []
        sources = self._source(np.array([phrase.box for _, phrase in phrases])).tolist()
        for (span, phrase), (a, b, c, d) in zip(phrases, sources, strict=True):
            spot, along = spots[phrase.word], (b + c - a - d) / 2
            if (spot.direction * along.conjugate()).real < LEVEL * abs(along):  # a heading that stands on end
                patches.append(cut_patch(levels, spot))
                continue
            # In a cell, a short spot is no accident, and its column says best what kind it is.
            numeric = max(spot.numeric, usual[span.column] * (span.row >= self.table.header_rows))
            place = (a + b + c + d) / 4, along / abs(along), abs(along), abs(d - a)
            spot = Spot(*place, max(spot.score, IN_A_CELL), numeric, *spot[6:])
            left, top, right, bottom = phrase.box.tolist()
            room = left - phrase.limits[0], phrase.limits[1] - right
            margins = (min(max(own / (bottom - top), 0), MARGIN) - MARGIN for own in room)
            patches.append(cut_patch(levels, spot, *margins))
        return patches

    def _entry(self, lines: list[tuple[int, Line]]) -> Entry:
        decoder = self.pipeline.decoder
        found = [(number, decoder.decode(line)) for number, line in lines]
        words = [word for _, own in found for word in own]
        only = lines[0][1] if len(lines) == 1 and lines[0][1].numbers else None
        if only and len(words) > 1 and all(word.number for word in words):
            # Digits in boxes, and handwriting, leave gaps within a number.
            by_hand = not only.patch.spot or only.patch.spot.handwritten > 0.5
            if (by_hand or all(len(word.text) == 1 for word in words)) and (
                whole := decoder.decode_as(only, Expectation())
            ):
                found, words = [(0, [whole])], [whole]
        by_line: dict[int, list[str]] = defaultdict(list)
        for number, own in found:
            by_line[number] += [word.text for word in own]
        text = joined(list(by_line.values()))
        if (bare := LEADER.sub("", text)) != text and bare:
            text, words = bare, [word for word in words if any(map(str.isalnum, word.text))]
        entry = _of(text, words) if text.strip(UNREAD + " ") else unread()
        entry.decode = partial(self._decode, only) if only else None
        return entry

    def _decode(self, line: Line, expectation: Expectation) -> Entry | None:
        word = self.pipeline.decoder.decode_as(line, expectation)
        if word is None or word.number is None or expectation.accept(word.number.text.strip("()")) is None:
            return None
        # Under --decimals, the number has a point that the picture lacks.
        return _of(word.number.text if expectation.decimals and not word.number.unit else word.text, [word])

    def _undetected(self, cells: dict[Span, Contents], sample: list[np.ndarray]) -> dict[Span, Entry]:
        """The cells in which the detector saw nothing. Faint ink counts if it reads as a number."""
        boxes = [_around(cell.strays, cell.inside) if cell.strays else cell.inside for cell in cells.values()]
        corners = self._source(np.array([*boxes, *sample] if boxes else []))
        pictures = [cut_cell(self.detection.levels, own) for own in corners]
        inks = np.array([ink_of(255 - own if self.page.flat.inverted else own) for own in pictures])
        usual = np.median(inks[len(boxes) :]) if len(inks) > len(boxes) else inks.max(initial=0)
        shares = (inks * (inks > LEAST_INK) / max(usual, LEAST_INK))[: len(boxes)]
        entries, spans = {span: Entry() for span in cells}, list(cells)
        inked = np.flatnonzero(shares > FAINT).tolist()
        lines = self.pipeline.lines([Patch.whole(pictures[number]) for number in inked], words=True)
        for number, line in zip(inked, lines, strict=True):
            entry = self._entry([(0, line)])
            legible = entry.confidence > FAINTLY_LEGIBLE[len(entry.text) > 1]
            if shares[number] >= CLEAR or (legible and figures(entry)):
                entries[spans[number]] = entry
                if shares[number] < CLEAR:
                    entry.doubt()
        return entries


def _around(marks: list[np.ndarray], inside: np.ndarray) -> np.ndarray:
    """The part of a cell round some marks."""
    low, high = np.min(marks, axis=0)[:2] - HEIGHT, np.max(marks, axis=0)[2:] + HEIGHT
    return np.r_[np.maximum(low, inside[:2]), np.minimum(high, inside[2:])]


def _of(text: str, words: list[Word]) -> Entry:
    return Entry(
        text,
        min((word.confidence for word in words), default=0.0),
        bool(words) and all(word.sure for word in words),
        True,
    )
