"""Setting a made-up table: the heights of its rows, the places of its words, and its rules."""

from itertools import accumulate, pairwise

from digitry.synth.pages.layouts_content import Body, Entry, choose_columns, headings, units
from digitry.synth.pages.layouts_sketch import HALF_HEIGHT, Extent, Line, Sketch, Token, Truth, length, wrap

RULINGS = {
    "report": {"grid": 30, "rows": 10, "heads": 34, "columns": 8, "stripes": 5, "none": 10},
    "wordy": {"grid": 55, "rows": 22, "heads": 15, "columns": 2, "stripes": 3, "none": 3},
    "dense": {"grid": 20, "rows": 3, "heads": 12, "columns": 55, "none": 10},
    "form": {"grid": 60, "rows": 15, "heads": 3, "columns": 10, "none": 12},
    "puzzle": {"grid": 1},
}
"""How common each ruling is in each genre. A form is filled in by hand, or has roomy cells."""
PADS = {
    "dense": (0.1, 0.15, 0.25, 0.4),
    "form": (0.15, 0.3, 0.6, 1, 2, 3),
    "puzzle": (0.25, 0.3, 0.4, 0.5, 0.65, 0.8, 1.1),
}
LEADINGS = {"dense": (-0.15, 0, 0, 0.1, 0.3), "form": (-0.1, 0.1, 0.3, 0.5, 0.8, 1.2, 2, 3.5)}
USUAL_PADS, USUAL_LEADINGS = (0.25, 0.4, 0.5, 0.6, 1), (0, 0, 0, 0.1, 0.2, 0.4, 0.6, 1.0, 1.6)
LENGTHS = (1, 2, 3, 3, 4, 5, 6, 7, 9, 12, 16, 22, 30, 45)


class TableSetter:
    """One table, drawn from the origin within the width `room`."""

    def __init__(self, sketch: Sketch, genre: str, room: float) -> None:
        self.sketch, self.genre, self.dice = sketch, genre, sketch.dice
        dice = self.dice
        self.ruling = dice.choices(list(RULINGS[genre]), list(RULINGS[genre].values()))[0]
        self.walled = self.ruling in ("grid", "columns")
        self.pad = max(dice.choice(PADS.get(genre, USUAL_PADS)), 0 if self.walled else 0.3)
        self.pitch, self.leading = dice.uniform(1.08, 1.3), dice.choice(LEADINGS.get(genre, USUAL_LEADINGS))
        self.kinds, self.widths = choose_columns(dice, genre, room, self.pad)
        spare = room - sum(self.widths) - 2 * self.pad * len(self.kinds)
        stretch = dice.choice((1, 1, dice.random(), 0.2 * dice.random(), 0))
        if genre == "puzzle":
            self.leading, stretch = (0.57 + 2 * self.pad) * dice.uniform(0.9, 1.1) - self.pitch, 0
        shares = [dice.choice((1, 1, dice.uniform(0.3, 2))) for _ in self.kinds]
        extra = min(spare * stretch * (0.1 if genre == "dense" else 1), 14 * len(shares))
        outer = [w + 2 * self.pad + extra * s / sum(shares) for w, s in zip(self.widths, shares, strict=True)]
        self.xs = list(accumulate(outer, initial=(spare - extra) * dice.choice((0, 0.5))))
        self.ys: list[float] = []
        self.heads = 0
        self.combs = genre == "form" and self.leading > 0.7 and dice.random() < 0.2

    def draw(self) -> float:
        """Gives the table's bottom."""
        if not self.kinds:
            return 0
        entries = self._entries()
        lines = [wrap(entry.tokens, self._room(entry)) for entry in entries]
        self._place_rows(entries, lines)
        self._write(entries, lines)
        self._rule(entries)
        return self.ys[-1]

    def _room(self, entry: Entry) -> float:
        left, right = self.xs[entry.column], self.xs[entry.column + entry.columns]
        return max(right - left - 2 * self.pad - entry.indent, 0.55)

    def _entries(self) -> list[Entry]:
        dice, genre, count = self.dice, self.genre, len(self.kinds)
        levels = dice.choice((0, 0, 1, 1, 2) if genre == "form" else (0, 1, 1, 1, 1, 1, 2, 2, 2, 3))
        levels = 0 if genre == "puzzle" else min(levels, max(count - 1, 1))
        align = dice.choice((0.5, 0.5, 0.5, 1, 1, 0))
        entries = headings(dice, self.kinds, levels, align, dice.choice((1, 2, 2, 3, 5, 8)))
        self.heads = max((entry.row + 1 for entry in entries), default=0)
        for entry in entries:
            entry.rows = min(entry.rows, self.heads - entry.row)
        if levels and dice.random() < (0.4 if genre == "dense" else 0.06):
            entries += units(dice, self.kinds, self.heads, align)
            self.heads += 1
        rows = dice.choice(LENGTHS[7:] if genre == "dense" else LENGTHS[:10] if genre == "wordy" else LENGTHS)
        rows = count if genre == "puzzle" else rows
        rows = max(rows, 4 if count == 1 else 1 if self.ruling == "grid" else 2 if levels else 3)
        body = Body(dice, genre, self.kinds, self.widths, self.ruling == "grid").entries(self.heads, rows)
        if self.ruling == "grid" and genre != "puzzle" and dice.random() < (0.3 if genre == "form" else 0.04):
            filled = self.heads + dice.randint(0, rows)
            labelled = dice.random() < 0.5
            for entry in body:
                entry.tokens = entry.tokens if entry.row < filled or (labelled and not entry.column) else []
        return entries + body

    def _place_rows(self, entries: list[Entry], lines: list[list[Line]]) -> None:
        dice, count = self.dice, max(entry.row + entry.rows for entry in entries)
        heights = [self.pitch + self.leading] * count
        heading = max(self.leading, dice.choice((0, 0, 0.3, 0.6, 1.5)))
        for entry, own in sorted(zip(entries, lines, strict=True), key=lambda pair: pair[0].rows):
            needed = len(own) * self.pitch + (heading if entry.row < self.heads else self.leading)
            last = entry.row + entry.rows - 1
            heights[last] = max(heights[last], needed - sum(heights[entry.row : last]))
        # Blank lines part the rows into blocks, and stand before sections.
        block = dice.choice((5, 5, 3, 10) if self.genre == "dense" else (0, 0, 0, 0, 5))
        sections = {entry.row for entry in entries if entry.section} if dice.random() < 0.6 else set()
        blank = dice.uniform(0.4, 1.3) * (self.ruling not in ("grid", "rows", "stripes"))
        self.spaces = [
            blank * (row in sections or (block > 0 and row >= self.heads and (row - self.heads) % block == 0))
            for row in range(count)
        ]
        self.ys = list(accumulate(map(sum, zip(heights, self.spaces, strict=True)), initial=0.0))

    def _write(self, entries: list[Entry], lines: list[list[Line]]) -> None:
        dice, sketch, xs, ys = self.dice, self.sketch, self.xs, self.ys
        rows: dict[int, list[Extent]] = {}
        columns: dict[int, list[Extent]] = {}
        titles: dict[int, list[Extent]] = {}
        justified = self.walled and dice.random() < 0.12
        low, head_low = dice.choice((0, 0, 0, 0.5, 0.5, 1, 1)), dice.choice((0, 0.5, 0.5, 1, 1, 1))
        hang, leaders = dice.choice((0, 0.4, 0.6, 1)), not self.walled and dice.random() < 0.15
        margin = max(self.leading, 0) * dice.choice((0.5, 0.5, 0.5, dice.uniform(0.1, 0.9)))
        inset, signs = dice.choice((0, 0, dice.random())), self.genre == "report" and dice.random() < 0.06
        for entry, own in zip(entries, lines, strict=True):
            head, row, column = entry.row < self.heads, entry.row, entry.column
            if entry.rows > 1 and not head and self.ruling not in ("grid", "rows") and low != 0.5:
                entry.rows, own = 1, own[:1]  # With no rule to show it, a label at the top spans nothing.
            spare = ys[row + entry.rows] - ys[row] - self.spaces[row] - self.leading - len(own) * self.pitch
            drop = head_low if head else low % 1 if entry.rows > 1 else low
            y = ys[row] + self.spaces[row] + margin + spare * drop + self.pitch / 2
            left, room, end = xs[column] + self.pad + entry.indent, self._room(entry), 0.0
            if not head and entry.align == 1:
                room -= max(room - self.widths[column], 0) * inset / 2
            for number, line in enumerate(own):
                middle, shift = (
                    y + number * self.pitch,
                    hang * (number > 0 and not column and not entry.align),
                )
                spread = justified and number < len(own) - 1
                if self.combs and not head and self.kinds[column] == "number" and entry.columns == 1:
                    start, end = self._comb(line, left, middle, room)
                else:
                    start, end = sketch.put(line, left + shift, middle, room - shift, entry.align, spread)
                if signs and not head and line[0].numeric and start - left > 1 and row % 7 == self.heads:
                    start = sketch.put([Token(0.55)], left, middle)[0]
                if entry.rows == 1:
                    rows.setdefault(row, []).append((middle - HALF_HEIGHT, middle + HALF_HEIGHT))
                if entry.columns == 1 or (entry.section and not entry.align and end < xs[1]):
                    (titles if head else columns).setdefault(column, []).append((start, end))
                if leaders and not head and not column and number == len(own) - 1 and end + 2 < left + room:
                    self._leader(end + 0.3, xs[1] - self.pad, middle)
            if entry.section and not entry.align and self.ruling != "grid":
                entry.columns = max(sum(x < end - 1 for x in xs[:-1]), 1)
        # A column is as wide as its body's writing, since that is what shows all the way down.
        columns = titles | columns
        for column, side in ((0, 0), (len(xs) - 2, 1)):
            for extent in list(titles.get(column, ())):
                outer = (min, max)[side](extent[side], columns[column][0][side])
                columns[column].append((outer, outer))
        self._note(entries, rows, columns)

    def _comb(self, line: Line, left: float, y: float, room: float) -> Extent:
        """Digits in a row of boxes."""
        step = min(1.25, room / 2)
        count = max(min(int(room / step - 0.5), 6), 2)
        left += (room - count * step) / 2
        for box in range(count):
            self.sketch.frame(left + box * step, y - 0.7, left + (box + 1) * step, y + 0.7)
            if (count - box - 1) * 0.55 < length(line):
                self.sketch.put([Token(0.55, True)], left + box * step, y, step, 0.5)
        return left, left + count * step

    def _leader(self, left: float, right: float, y: float) -> None:
        """Dots, which a detector takes for a rule, for a word, or for nothing."""
        seen = self.dice.random()
        if seen < 0.4:
            self.sketch.level(left, right, y + HALF_HEIGHT)
        elif seen < 0.5:
            self.sketch.put([Token((right - left) * self.dice.random())], left, y)

    def _note(
        self, entries: list[Entry], rows: dict[int, list[Extent]], columns: dict[int, list[Extent]]
    ) -> None:
        """An empty row or column counts only between rules. A grid reaches to its border."""
        for inks, edges, ruled in ((rows, self.ys, self.ruling == "grid"), (columns, self.xs, self.walled)):
            for number, (start, end) in enumerate(pairwise(edges)):
                if ruled and number not in inks:
                    inks[number] = [(start + 0.3, end - 0.3)]
        if not rows or not columns:
            return
        merged = []
        for entry in entries:
            down = [n for n, row in enumerate(sorted(rows)) if 0 <= row - entry.row < entry.rows]
            across = [n for n, own in enumerate(sorted(columns)) if 0 <= own - entry.column < entry.columns]
            if len(down) * len(across) > 1 and (entry.tokens or self.ruling == "grid"):
                merged.append((down[0], down[-1], across[0], across[-1]))
        tall, wide = (
            [(min(a for a, _ in inks[n]), max(b for _, b in inks[n])) for n in sorted(inks)]
            for inks in (rows, columns)
        )
        for extents, edges in ((tall, self.ys), (wide, self.xs)) if self.ruling == "grid" else ():
            extents[0] = min(extents[0][0], edges[0] + 0.5), extents[0][1]
            extents[-1] = extents[-1][0], max(extents[-1][1], edges[-1] - 0.5)
        self.sketch.tables.append(Truth(tall, wide, sum(row < self.heads for row in rows), merged))

    def _rule(self, entries: list[Entry]) -> None:
        dice, sketch, xs, ys, ruling = self.dice, self.sketch, self.xs, self.ys, self.ruling
        if ruling == "none":
            return
        last, spanners, trim = len(ys) - 1, dice.random() < 0.8, 0 if self.walled else dice.choice((0, 0.4))
        spans = [entry for entry in entries if entry.rows > 1 or entry.columns > 1]
        dark = set(range(1, self.heads)) if dice.random() < 0.08 else set()
        dark |= {dice.randrange(last)} if dice.random() < 0.1 else set()
        totals = {last - 1} if dice.random() < 0.25 else set()
        if dice.random() < 0.3:
            totals |= {entry.row + dice.choice((0, 0, 1)) for entry in entries if entry.section}
        # Some tables rule only their groups of rows, and some have lost a rule.
        grouped = {row for entry in spans for row in range(entry.row + 1, entry.row + entry.rows)}
        unruled = {row for row in grouped if dice.random() < 0.8} if dice.random() < 0.4 else set()
        unruled |= {dice.randrange(last)} if dice.random() < 0.1 else set()
        every = dice.choice((1, 1, 1, 1, 1, 1, 2, 3)) if ruling == "columns" else 1
        for row in range(1, last):
            if row in unruled and row > self.heads:
                continue
            if ruling in ("grid", "rows", "stripes") or row == self.heads or row in totals:
                cuts = [(e.column, e.column + e.columns) for e in spans if e.row < row < e.row + e.rows]
                for start, end in _without(len(xs) - 1, cuts):
                    sketch.level(xs[start], xs[end], ys[row])
            elif row < self.heads and (spanners or self.walled):
                for entry in spans:
                    if entry.row == row - 1 and entry.columns > 1:
                        sketch.level(
                            xs[entry.column] + trim, xs[entry.column + entry.columns] - trim, ys[row]
                        )
        headed = not self.walled and dice.random() < 0.12
        for column in range(1, len(xs) - 1):
            if (self.walled and column % every == 0) or headed:
                cuts = [(e.row, e.row + e.rows) for e in spans if e.column < column < e.column + e.columns]
                cuts += [(row, row + 1) for row in dark] + [(self.heads, last)] * headed
                for start, end in _without(last, cuts):
                    sketch.upright(xs[column], ys[start], ys[end])
        for y, outward in ((0.0, -0.25), (ys[-1], 0.25)):
            for double in range(dice.choice((1,) * 10 + (0, 2))):
                sketch.level(xs[0], xs[-1], y + double * outward)
        if dice.random() < (0.85 if self.walled else 0.2):
            sketch.upright(xs[0], 0, ys[-1])
            sketch.upright(xs[-1], 0, ys[-1])


def _without(count: int, cuts: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The stretches of 0 to `count` that no cut covers."""
    kept, start = [], 0
    for first, end in [*sorted(cuts), (count, count)]:
        if first > start:
            kept.append((start, first))
        start = max(start, end)
    return kept
