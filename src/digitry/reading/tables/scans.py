"""The tables of a scan, a photo or a screenshot. Structure comes first, and only cells are read."""

import cmath
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from digitry.imaging.lines import UNREAD
from digitry.reading.boxes import as_box, points
from digitry.reading.crops import turn
from digitry.reading.detect import Detection
from digitry.reading.orientation import LEVEL
from digitry.reading.patterns import Expectation
from digitry.reading.pipeline import Pipeline
from digitry.reading.recognise import Line
from digitry.reading.rectify import MARGIN, Patch, cut_patch
from digitry.reading.results import Box, Word
from digitry.reading.spelling import closed_up
from digitry.reading.spots import Spot
from digitry.reading.tables.cells import Arrangement, Span, joined
from digitry.reading.tables.columns import figures
from digitry.reading.tables.drafts import UNCLEAR_TURN, Draft, Entry, unread
from digitry.reading.tables.geometry import as_boxes, corners_of
from digitry.reading.tables.ink import CLEAR, FAINT, LEAST_INK, cut_cell, ink_of, refocused
from digitry.reading.tables.phrases import RULE, Contents, Phrase, contents, creased_columns
from digitry.reading.tables.results import is_dash
from digitry.reading.tables.survey import Survey, survey
from digitry.reading.tables.tidying import HEIGHT
from digitry.reading.tables.typeface import Typeface
from digitry.reading.tables.values import written

UPSIDE_DOWN = 0.02
"""From this probability on, a page's orientation is in doubt."""
LARGER, LARGEST = 1.45, 4
"""Beside the usual writing: a spot that may be a block of it, and one too large for a cell."""
WRITING, FEWEST_CELLS = 0.9, 3
"""Among a PDF's own text, a picture of a table has at least so many spots of that score."""
IN_A_CELL = 0.995
"""The probability that a spot in a cell is writing."""
FAINTLY_LEGIBLE = 0.7, 0.3
"""The confidence from which faint ink counts: as one character, and as several."""
EM_DASH, EN_DASH = 0.8, 0.45
"""In ems, the least length of each."""
AROUND = 1.5, 0.5
"""In ems, how much of a cell is shown beside its writing, and above and below it."""
CONVINCING, AS_IT_IS = 0.6, 0.15
"""With a lower mean confidence, lone digits are tried turned. They must then be better by the second."""
PALE, STUMP = 0.3, 0.7
"""Shares of the usual darkness and height of a table's words."""
SELDOM = 0.35
"""In a column with a smaller share of empty cells, any trace of a number counts."""
SAMPLE = 12
"""So many cells tell how dark a table's writing is."""
LEADER = re.compile(rf"(?: ?[.·,{UNREAD}]){{2,}}$")


def scanned_tables(grey: np.ndarray, pipeline: Pipeline, settled: bool, blank: bool = True) -> list[Draft]:
    """`settled` says that the picture is the right way up, and `blank` that a form with no writing counts."""
    detection = pipeline.detect(grey, settled=settled, tabular=True)
    detection = replace(detection, spots=(spots := _writing(detection)))
    if not blank and sum(spot.score > WRITING for spot in spots) < FEWEST_CELLS:
        return []
    corners = np.array([spot.corners() for spot in spots], complex).reshape(-1, 4)
    page = survey(grey, corners, np.array([spot.numeric > 0.5 for spot in spots], bool), detection.direction)
    scans = [_Scan(table, page, detection, pipeline) for table in page.plan.tables]
    # The grain of a desk may look a little like a table, but none of it is legible.
    read = [
        (scan, draft)
        for scan, draft in zip(scans, map(_Scan.draft, scans), strict=True)
        if scan.table.grid.certain or any(entry.sure and entry.text for entry in draft.entries.values())
    ]
    drafts = [draft for _, draft in read]
    if settled or not drafts:
        return drafts
    scan, draft = max(read, key=lambda pair: len(pair[1].entries))
    quarters = scan.quarters(draft)
    return (
        _turned_tables(grey, pipeline, quarters - round(cmath.phase(detection.direction) / (np.pi / 2)))
        if quarters
        else drafts
    )


def _turned_tables(grey: np.ndarray, pipeline: Pipeline, quarters: int) -> list[Draft]:
    """The tables of the picture turned clockwise, with their boxes in the picture as it is."""
    upright = turn(grey, 90 * quarters % 360)
    before, after = (complex(*own.shape[::-1]) / 2 for own in (grey, upright))
    drafts = scanned_tables(upright, pipeline, settled=True)
    for draft in drafts:
        draft.move(lambda box: as_box(before + (points(box) - after) / 1j**quarters))
    return drafts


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
        plain = self._well_seen(cells)
        seen = self.pipeline.lines(self._patches(plain), words=True)
        typeface = Typeface(seen, self.pipeline.numbers.layout)
        lines = map(typeface.weighed, seen)
        creased = creased_columns(plain, self.page.plan.in_ems(self.page.rules))
        entries: dict[Span, Entry] = {}
        again: dict[Span, tuple[Contents, Line | None]] = {}
        for span, cell in cells.items():
            if span in plain:
                own = [(phrase.line, next(lines)) for phrase in cell.phrases]
                entry = entries[span] = self._entry(own)
                if cell.strays or span.column in creased:
                    entry.doubt()
                elif len(own) == 1 and not entry.sure and _may_be_a_number(own[0][1], entry):
                    again[span] = cell, own[0][1]
            elif len(cell.dashes) and not (cell.strays or cell.phrases):
                entries[span] = Entry(" ".join(map(self._dash, cell.dashes)), ink=True)
            else:
                again[span] = cell, None
        entries |= self._as_crops(again, list(plain.values())[:: len(plain) // SAMPLE + 1], typeface)
        doubts = [UNCLEAR_TURN] * (self.detection.upside_down > UPSIDE_DOWN)
        return Draft(self.table, entries, self._place, doubts)

    def _well_seen(self, cells: dict[Span, Contents]) -> dict[Span, Contents]:
        """The cells with words, but for those whose words are far paler than the rest, or only a stump."""
        phrases, inks = [phrase for cell in cells.values() for phrase in cell.phrases], self.page.inks
        dark = np.percentile([inks[phrase.word] for phrase in phrases] or 0, 75)
        tall = np.median([phrase.box[3] - phrase.box[1] for phrase in phrases] or 0)

        def is_plain(phrase: Phrase) -> bool:
            left, top, right, bottom = phrase.box.tolist()
            return inks[phrase.word] > PALE * dark and (
                bottom - top > STUMP * tall or right - left > 2 * tall
            )

        return {span: cell for span, cell in cells.items() if any(map(is_plain, cell.phrases))}

    def quarters(self, draft: Draft) -> int:
        """By how many quarters to turn the table clockwise. Lone digits tell the detector little of that."""
        written = [span for span, entry in draft.entries.items() if entry.ink]
        lone = [span for span in written if len(draft.entries[span].text) < 3]
        if (
            2 * len(lone) <= len(written)
            or np.mean([draft.entries[span].confidence for span in lone]) > CONVINCING
        ):
            return 0
        corners = self._source(
            self.table.boxes(lone[:: len(lone) // SAMPLE + 1]) + np.array([1, 1, -1, -1]) * RULE
        )
        scores = []
        for quarters in range(4):
            patches = [
                Patch.whole(cut_cell(self.detection.levels, own))
                for own in np.roll(corners, quarters, axis=1)
            ]
            words = (
                self.pipeline.decoder.decode_as(line, Expectation()) for line in self.pipeline.lines(patches)
            )
            scores.append(
                sum(word.confidence for word in words if word) / len(patches) + AS_IT_IS * (not quarters)
            )
        return int(np.argmax(scores))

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
            before, after = (min(max(own / (bottom - top), 0), MARGIN) - MARGIN for own in room)
            patches.append(cut_patch(levels, spot, before, after))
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
        if only:
            entry.decode, entry.readings = partial(self._decode, only), partial(_readings, only)
        return entry

    def _decode(self, line: Line, expectation: Expectation) -> Entry | None:
        word = self.pipeline.decoder.decode_as(line, expectation)
        if word is None or word.number is None or expectation.accept(word.number.text.strip("()")) is None:
            return None
        # Under --decimals, the number has a point that the picture lacks.
        text = word.number.text if expectation.decimals and not word.number.unit else word.text
        return replace(_of(text, [word]), readings=partial(_readings, line))

    def _as_crops(
        self, cells: dict[Span, tuple[Contents, Line | None]], sample: list[Contents], typeface: Typeface
    ) -> dict[Span, Entry]:
        """Cells read whole: those in which the detector saw nothing, and those whose line is in doubt.

        Faint ink may be dirt, or show through from behind. It counts only if it reads as a number.
        """
        boxes = [_around(cell) for cell in (*(cell for cell, _ in cells.values()), *sample)] if cells else []
        pictures = [cut_cell(self.detection.levels, own) for own in self._source(np.array(boxes))]
        pictures = [255 - own for own in pictures] if self.page.flat.inverted else pictures
        inks = np.array(
            [ink_of(own, HEIGHT / (box[3] - box[1])) for own, box in zip(pictures, boxes, strict=True)]
        )
        usual = np.median(inks[len(cells) :]) if len(inks) > len(cells) else inks.max(initial=0)
        shares = (inks * (inks > LEAST_INK) / max(usual, LEAST_INK)).tolist()
        inked = [
            own for own in zip(cells, pictures, shares, strict=False) if own[2] > FAINT or cells[own[0]][1]
        ]
        lines = self.pipeline.lines([Patch.whole(picture) for _, picture, _ in inked], words=True)
        entries = {span: Entry() for span in cells}
        blanks = Counter(span.column for span, (_, first) in cells.items() if not first)
        for (span, picture, share), line in zip(inked, lines, strict=True):
            line = typeface.weighed(line) if share >= CLEAR else line
            first, entry = cells[span][1], self._entry([(0, line)])
            views = [*line.numbers, *(first.numbers if first else ())]
            if (
                len(entry.text) == 1 and not entry.sure
            ):  # Out of focus, the holes of a 6, an 8 or a 9 close up.
                views += self.pipeline.lines([Patch.whole(refocused(picture))])[0].numbers
            if len(views) > len(line.numbers) and figures(
                pooled := self._entry([(0, Line(line.patch, views))])
            ):
                entry = pooled
            elif first:
                entry = max(entry, self._entry([(0, first)]), key=lambda own: own.confidence)
            legible = entry.confidence > FAINTLY_LEGIBLE[len(entry.text) > 1] and figures(entry)
            expected = blanks[span.column] < SELDOM * self.table.grid.shape[0]
            more = len(entry.text) > 1 or is_dash(entry.text)
            if share >= CLEAR or legible or ((first or expected) and more):
                entries[span] = entry
                if not first and (share < CLEAR or (len(entry.text) == 1 and not cells[span][0].phrases)):
                    entry.doubt()
        return entries


def _readings(line: Line) -> dict[str, float]:
    votes: dict[str, float] = defaultdict(float)
    for look in line.numbers:
        for text, spelling in look.spellings.items():
            # What stands apart may be more of the number, or the side of a rule.
            texts = closed_up(text, spelling.frames, letters=False)[0], max(text.split() or [""], key=len)
            for number in filter(None, map(written, dict.fromkeys(texts))):
                votes[number.figures] += spelling.probability / len(line.numbers)
    return votes


def _may_be_a_number(line: Line, entry: Entry) -> bool:
    spot = line.patch.spot
    return bool(line.numbers and spot and (spot.handwritten > 0.5 or sum(map(str.isalpha, entry.text)) < 3))


def _around(cell: Contents) -> np.ndarray:
    """The part of a cell round its writing, if any was seen."""
    marks = [*cell.strays, *(phrase.box for phrase in cell.phrases)]
    if not marks:  # The sides of a thick rule are no ink of the cell's.
        return cell.inside + np.array([1, 1, -1, -1]) * min(
            RULE, (cell.inside[2:] - cell.inside[:2]).min() / 4
        )
    low, high = np.min(marks, axis=0)[:2] - AROUND, np.max(marks, axis=0)[2:] + AROUND
    inside = np.r_[np.maximum(low, cell.inside[:2]), np.minimum(high, cell.inside[2:])]
    return inside if (inside[2:] > inside[:2]).all() else np.r_[low, high]


def _of(text: str, words: list[Word]) -> Entry:
    return Entry(
        text,
        min((word.confidence for word in words), default=0.0),
        bool(words) and all(word.sure for word in words),
        True,
    )
