"""The tables of a scan, a photo or a screenshot. Their structure comes first, and only their cells are read."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from digitry.imaging.lines import UNREAD
from digitry.reading.detect import Detection, detect
from digitry.reading.orientation import LEVEL
from digitry.reading.patterns import Expectation
from digitry.reading.pipeline import Pipeline
from digitry.reading.recognise import Line
from digitry.reading.rectify import MARGIN, Patch, cut_patch
from digitry.reading.results import Box, Word
from digitry.reading.spots import Spot
from digitry.reading.tables.cells import HEIGHT, Arrangement, Span, joined
from digitry.reading.tables.drafts import UNCLEAR_TURN, Draft, Entry, unread
from digitry.reading.tables.geometry import as_boxes, corners_of
from digitry.reading.tables.ink import CLEAR, FAINT, LEAST_INK, cut_cell, ink_of
from digitry.reading.tables.survey import Survey, survey

UPSIDE_DOWN = 0.02
"""From this probability on, a page's orientation is in doubt."""
LARGER, LARGEST = 1.45, 4
"""Beside the usual writing: a spot that may be a block of it, and one too large for a cell."""
RULE = 0.12
"""In ems, how far from a rule's middle a cell's picture begins."""
EM_DASH, EN_DASH = 0.8, 0.45
"""In ems, the least length of each."""
SAMPLE = 12
"""So many cells tell how dark a table's writing is."""
LEADER = re.compile(rf"(?: ?[.·,{UNREAD}]){{2,}}$")


def scanned_tables(grey: np.ndarray, pipeline: Pipeline, settled: bool) -> list[Draft]:
    """`settled` says that the picture is the right way up."""
    detection = detect(pipeline.load_detector(), grey, settled=settled, threads=pipeline.threads)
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
        spans = list(self.table.cells)
        insides = self.table.boxes(spans) + np.array([RULE, RULE, -RULE, -RULE])
        marks = self._marks()
        entries: dict[Span, Entry] = {}
        wanted: list[tuple[Span, int, np.ndarray, np.ndarray]] = []
        blank = []
        for span, inside in zip(spans, insides, strict=True):
            lines, strays = (
                self.table.cells[span],
                [box for place in _places(span) for box in marks.get(place, ())],
            )
            if dash := self._dash(lines):
                entries[span] = Entry(dash, ink=True)
            elif lines:
                phrases, missed = self._phrases(lines, strays)
                wanted += [(span, number, phrase, inside) for number, phrase in phrases]
                entries[span] = unread() if missed else Entry()
            else:
                blank.append((span, inside, strays))
        lines_of: dict[Span, list[tuple[int, Line]]] = defaultdict(list)
        read = self.pipeline.lines(self._patches([own[2:] for own in wanted]), words=True)
        for (span, number, _, _), line in zip(wanted, read, strict=True):
            lines_of[span].append((number, line))
        for span, own in lines_of.items():
            missed, entries[span] = entries[span].ink, self._entry(own)
            if missed:
                entries[span].doubt()
        entries |= self._faint(blank, [own[3] for own in wanted[:: len(wanted) // SAMPLE + 1]])
        return Draft(
            self.table, entries, self._place, [UNCLEAR_TURN] * (self.detection.upside_down > UPSIDE_DOWN)
        )

    def _source(self, boxes: np.ndarray) -> np.ndarray:
        return self.page.flat.source(corners_of(self.page.plan.in_pixels(boxes.reshape(-1, 4))))

    def _place(self, spans: list[Span]) -> list[Box]:
        return as_boxes(self._source(self.table.boxes(spans)))

    def _marks(self) -> dict[tuple[int, int], list[np.ndarray]]:
        """The undetected marks of each place of the grid, but for those on its boundaries."""
        grid, marks = self.table.grid, self.page.plan.in_ems(self.page.marks)
        marks = marks[grid.holds(marks)]
        x, y = (marks[:, :2] + marks[:, 2:]).T / 2
        clear = np.ones(len(marks), bool)
        for axis, own in ((grid.rows, y), (grid.columns, x)):
            clear &= axis.edges.searchsorted(own - 2 * RULE) == axis.edges.searchsorted(own + 2 * RULE)
        found = defaultdict(list)
        for box, row, column in zip(
            marks[clear], grid.rows.place(y[clear]), grid.columns.place(x[clear]), strict=True
        ):
            found[row, column].append(box)
        return found

    def _spot(self, word: np.ndarray) -> Spot | None:
        """None for a dash."""
        spots, number = self.detection.spots, int(word[-1])
        return spots[number] if number < len(spots) else None

    def _dash(self, lines: list[list[int]]) -> str:
        words = [self.table.words[word] for line in lines for word in line]
        if len(words) != 1 or self._spot(words[0]):
            return ""
        length = words[0][2] - words[0][0] - 1 / self.page.plan.em  # Blur adds a pixel.
        return "—" if length > EM_DASH else "–" if length > EN_DASH else "-"

    def _phrases(
        self, lines: list[list[int]], strays: list[np.ndarray]
    ) -> tuple[list[tuple[int, np.ndarray]], bool]:
        """What to read of a cell, with the number of each phrase's line, and whether any writing is left over.

        A phrase takes in the marks beside it, such as a sign or a digit that the detector missed.
        """
        phrases: list[tuple[int, np.ndarray]] = []
        for number, line in enumerate(lines):
            words = self.table.words[line]
            seen = words[words[:, -1] < len(self.detection.spots)]
            if not len(seen):
                continue
            if len(seen) > 1 and not seen[:, 4].all() and np.ptp(seen[:, [0, 2]]) > 12:
                phrases += [(number, word.copy()) for word in seen]
                continue
            whole = seen[np.argmax(seen[:, 2] - seen[:, 0])].copy()
            whole[0], whole[2] = words[:, 0].min(), words[:, 2].max()
            whole[[1, 3]] = np.average(seen[:, [1, 3]], axis=0, weights=seen[:, 2] - seen[:, 0] + 1e-6)
            phrases.append((number, whole))
        missed = not phrases
        for stray in strays:
            level = [phrase for _, phrase in phrases if phrase[1] < (stray[1] + stray[3]) / 2 < phrase[3]]
            if level:
                nearest = min(level, key=lambda phrase: max(phrase[0] - stray[2], stray[0] - phrase[2]))
                nearest[0], nearest[2] = min(nearest[0], stray[0]), max(nearest[2], stray[2])
            missed |= not level
        return phrases, missed

    def _patches(self, wanted: list[tuple[np.ndarray, np.ndarray]]) -> list[Patch]:
        """A patch for each phrase, which stops at its cell's sides so as to leave out its neighbours."""
        phrases, insides = (np.array([own[part][:4] for own in wanted]).reshape(-1, 4) for part in (0, 1))
        heights = phrases[:, 3] - phrases[:, 1]
        room = (
            np.column_stack([phrases[:, 0] - insides[:, 0], insides[:, 2] - phrases[:, 2]]) / heights[:, None]
        )
        patches = []
        for (phrase, _), corners, margins in zip(
            wanted, self._source(phrases), room.clip(0, MARGIN).tolist(), strict=True
        ):
            spot, along = self._spot(phrase), corners[1] + corners[2] - corners[0] - corners[3]
            assert spot is not None
            if (spot.direction / along).real > 0.7 / abs(along):
                height = abs(corners[3] - corners[0])
                spot = spot._replace(
                    centre=corners.mean(), direction=along / abs(along), length=abs(along) / 2, height=height
                )
                patches.append(
                    cut_patch(self.detection.levels, spot, *(margin - MARGIN for margin in margins))
                )
            else:  # a heading that stands on end
                patches.append(cut_patch(self.detection.levels, spot))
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

    def _faint(
        self, blank: list[tuple[Span, np.ndarray, list[np.ndarray]]], sample: list[np.ndarray]
    ) -> dict[Span, Entry]:
        """The cells in which the detector saw nothing. Faint ink counts if it reads as a number."""
        levels, inverted = self.detection.levels, self.page.flat.inverted
        boxes = [_around(strays, inside) if strays else inside for _, inside, strays in blank]
        pictures = [cut_cell(levels, corners) for corners in self._source(np.array([*boxes, *sample]))]
        inks = np.array(
            [ink_of(255 - own if inverted else own) if np.ptp(own) > 3 else 0 for own in pictures]
        )
        usual = np.median(inks[len(blank) :]) if sample else inks.max(initial=0)
        shares = (inks * (inks > LEAST_INK) / max(usual, LEAST_INK))[: len(blank)]
        entries = {span: Entry() for span, _, _ in blank}
        inked = np.flatnonzero(shares > FAINT).tolist()
        for number, line in zip(
            inked, self.pipeline.lines([Patch.whole(pictures[n]) for n in inked]), strict=True
        ):
            entry = self._entry([(0, line)])
            if shares[number] >= CLEAR:
                entries[blank[number][0]] = entry
            elif any(map(str.isdigit, entry.text)) and entry.confidence > (
                0.3 if len(entry.text) > 1 else 0.7
            ):
                entries[blank[number][0]] = entry
                entry.doubt()
        return entries


def _places(span: Span) -> list[tuple[int, int]]:
    return [
        (span.row + row, span.column + column) for row in range(span.rows) for column in range(span.columns)
    ]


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
