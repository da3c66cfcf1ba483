"""What a worker makes of a chunk of pictures. It does all but the writing, so one writer can serve many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from digitry.batch.forms import Form
from digitry.batch.inputs import Input
from digitry.batch.stream import Job, Load, Outcome, run_chunk
from digitry.errors import DigitryError
from digitry.imaging.load import load_image

SURE, UNSURE, ERROR = 0, 1, 2
"""A picture's status. That of a command is the worst among its pictures."""


class Entry(NamedTuple):
    """All that is kept of a picture."""

    file: str
    page: int | None
    status: int
    text: str
    error: str | None
    rows: list[list[str]]


class Report(NamedTuple):
    entry: Entry
    remarks: list[str]
    annotated: bytes | DigitryError | None


@dataclass(frozen=True)
class Work:
    job: Job
    form: Form
    painter: Callable[[Input, Any], bytes | DigitryError] | None = None
    load: Load = load_image

    def __call__(self, chunk: list[Input]) -> list[Report]:
        return list(map(self._report, chunk, run_chunk(self._attempt, chunk, self.load)))

    def _attempt(self, pictures: list[Any]) -> Sequence[Any]:
        """Whatever goes wrong with one picture is its error. Otherwise a run could never get past it."""
        try:
            return self.job(pictures)
        except DigitryError:
            raise
        except Exception as error:
            raise DigitryError(f"could not be read: {error!r}") from error

    def _report(self, item: Input, outcome: Outcome) -> Report:
        result, text = outcome.result, "".join(f"{line}\n" for line in self.form.lines(outcome))
        if outcome.error:
            return Report(Entry(item.file, item.page, ERROR, text, outcome.error, []), [], None)
        rows = result.marked_rows if self.form.keeps_rows else []
        entry = Entry(item.file, item.page, SURE if result.sure else UNSURE, text, None, rows)
        return Report(
            entry, list(self.form.remarks(outcome)), self.painter(item, result) if self.painter else None
        )
