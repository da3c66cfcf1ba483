"""A table between its reading and its result. A PDF's text and a picture both give one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from digitry.reading.patterns import Expectation
from digitry.reading.results import Box
from digitry.reading.tables.cells import Arrangement, Span

UNCLEAR_ROWS, UNCLEAR_COLUMNS = "its rows are in doubt", "its columns are in doubt"
UNCLEAR_EXTENT, UNCLEAR_TURN = "where it begins and ends is in doubt", "which way is up is in doubt"


@dataclass
class Entry:
    """What one cell says."""

    text: str = ""
    confidence: float = 1.0
    sure: bool = True
    ink: bool = False
    exact: bool = False
    """Whether it is a PDF's own text, which cannot have been misread."""
    decode: Callable[[Expectation], "Entry | None"] | None = None
    """Gives the likeliest reading that meets an expectation, if the picture allows one."""
    readings: Callable[[], dict[str, float]] | None = None
    """Gives the numbers that it may be, each with its share of the reader's vote."""

    def doubt(self) -> None:
        """For a reason that the readers do not know of, so no other reading of it is sure either."""
        self.sure, self.confidence = False, min(self.confidence, 0.5)
        if decode := self.decode:
            self.decode = lambda expectation: _doubted(decode(expectation))


def _doubted(entry: Entry | None) -> Entry | None:
    if entry:
        entry.doubt()
    return entry


def unread() -> Entry:
    return Entry("", 0.0, False, True)


@dataclass
class Draft:
    arrangement: Arrangement
    entries: dict[Span, Entry]
    place: Callable[[list[Span]], list[Box]]
    """Where cells are in the picture."""
    doubts: list[str] = field(default_factory=list)

    def move(self, change: Callable[[Box], Box]) -> None:
        place = self.place
        self.place = lambda spans: list(map(change, place(spans)))

    def __post_init__(self) -> None:
        grid = self.arrangement.grid
        flags = grid.rows.doubtful, grid.columns.doubtful, not grid.certain
        self.doubts += [
            doubt
            for doubt, flag in zip((UNCLEAR_ROWS, UNCLEAR_COLUMNS, UNCLEAR_EXTENT), flags, strict=True)
            if flag
        ]
