"""The tables of many pages as one, in which each row says where it came from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from digitry.batch.spool import Spool
from digitry.batch.stream import Outcome


class PageRows(NamedTuple):
    file: str
    page: int
    rows: list[list[str]]
    error: str | None


@dataclass
class Ledger:
    """Keeps only the text of each page's cells: in memory, or on disk if `pages` is a spool."""

    pages: list[PageRows] | Spool[PageRows] = field(default_factory=list)
    widths: Counter[int] = field(default_factory=Counter)

    def add(self, outcome: Outcome) -> None:
        rows = [] if outcome.error else outcome.result.marked_rows
        self.append(PageRows(outcome.file, outcome.page or 1, rows, outcome.error))

    def append(self, page: PageRows) -> None:
        self.pages.extend([page])
        self.widths.update(len(row) for row in page.rows[:1])

    def misfit(self, page: PageRows) -> str:
        """What to say of a page that has another number of columns than most, or else nothing."""
        if not page.rows or len(page.rows[0]) == (usual := self.widths.most_common(1)[0][0]):
            return ""
        return f"column count differs: {len(page.rows[0])}, not {usual}"

    def rows(self) -> Iterator[list[str | int]]:
        """A heading, then `file`, `page`, `row`, the cells and a `flag`. Every page gets a row."""
        width = max(self.widths, default=0)
        yield ["file", "page", "row", *(f"column {number + 1}" for number in range(width)), "flag"]
        for page in self.pages:
            flag = self.misfit(page)
            for number, cells in enumerate(page.rows, 1):
                yield [page.file, page.page, number, *cells, *[""] * (width - len(cells)), flag]
            if not page.rows:
                yield [
                    page.file,
                    page.page,
                    "",
                    *[""] * width,
                    f"error: {page.error}" if page.error else "no table",
                ]
