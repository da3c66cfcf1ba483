"""Running a job over the user's pictures, and printing the results as plain text, JSON or CSV."""

import itertools
import json
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from digitry.batch.csv_output import csv_line
from digitry.cli.console import printable, progress_bar, say
from digitry.errors import DigitryError

if TYPE_CHECKING:
    from digitry.batch.inputs import Input
    from digitry.batch.stream import Job, Outcome
    from digitry.cli.annotations import Annotator

SURE, UNSURE, ERROR = 0, 1, 2
CSV_COLUMNS = ("text", "confidence", "sure")


class Run:
    """The user's pictures on their way through a job. `status` is the worst so far."""

    def __init__(self, images: list[str], annotator: "Annotator | None" = None) -> None:
        from digitry.batch.inputs import find_inputs, is_folder

        inputs = (item for item in find_inputs(images) if not (annotator and annotator.made(item)))
        self.several = len(images) > 1 or is_folder(images[0])
        first = [] if self.several else list(itertools.islice(inputs, 2))
        self.several |= len(first) > 1
        self.status, self._annotator, self._inputs = SURE, annotator, itertools.chain(first, inputs)
        if annotator:
            annotator.start(self.several)

    def outcomes(
        self, job: "Job", threads: int | None, streaming: bool = True
    ) -> Generator["Outcome", None, None]:
        """Each outcome, with its error told and its picture annotated. `streaming`: it is printed at once."""
        from digitry.batch.stream import stream

        waiting: deque[Input] = deque()

        def inputs() -> Iterator["Input"]:
            for item in self._inputs:
                waiting.append(item)
                yield item

        # On a terminal, the lines themselves show the progress.
        bar = progress_bar("Pictures", show=self.several and not (streaming and sys.stdout.isatty()))
        with bar as update, closing(stream(job, inputs(), threads)) as outcomes:
            for outcome in outcomes:
                item = waiting.popleft()
                if outcome.error:
                    self._fail(outcome.error)
                elif not outcome.result.sure:
                    self.status = max(self.status, UNSURE)
                yield outcome
                if self._annotator and not outcome.error:
                    try:
                        self._annotator.write(item, outcome)
                    except DigitryError as error:
                        self._fail(str(error))
                update(advance=1)

    def _fail(self, error: str) -> None:
        say(f"error: {error}")
        self.status = ERROR


def report(
    images: list[str],
    job: "Job",
    *,
    as_json: bool = False,
    as_csv: bool = False,
    threads: int | None = None,
    columns: tuple[str, ...] = CSV_COLUMNS,
    annotator: "Annotator | None" = None,
) -> NoReturn:
    """Print each picture's result as it is ready, then exit with the worst status among them.

    A result has `text`, `confidence`, `sure` and `to_dict()`. In CSV it fills `columns` from that
    dictionary, or from each dictionary of its `to_rows()`.
    """
    if as_json and as_csv:
        raise DigitryError("choose one of --json and --csv")
    run = Run(images, annotator)
    show = (
        _show_json if as_json else _start_csv(columns) if as_csv else _show_row if run.several else _show_text
    )
    with closing(run.outcomes(job, threads)) as outcomes:
        for outcome in outcomes:
            show(outcome)
    raise typer.Exit(run.status)


def print_line(line: str) -> None:
    """Write a whole line at once, so that a reader of the pipe never sees half of one."""
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def print_json(record: dict[str, Any]) -> None:
    print_line(json.dumps(record, ensure_ascii=False))


def _show_json(outcome: "Outcome") -> None:
    print_json(outcome.to_dict())


def _show_text(outcome: "Outcome") -> None:
    """Only a sure text reaches standard output, so `$(digitry read meter.jpg)` is safe."""
    result = outcome.result
    if outcome.error:
        return
    if result.sure:
        print_line(result.text)
    elif lines := getattr(result, "lines", None):  # The numbers of a page stand or fall one by one.
        for line in lines:
            if sure := [number.text for number in line if number.sure]:
                print_line(" ".join(sure))
        for number in (number for number in result.numbers if not number.sure):
            say(f"{outcome.file}: unsure: {number.text} (confidence {number.confidence:.3f})")
    elif result.text:
        say(f"{outcome.file}: unsure: {result.text} (confidence {result.confidence:.3f})")
    else:
        say(f"{outcome.file}: nothing to read")


def _show_row(outcome: "Outcome") -> None:
    result = outcome.result
    if outcome.error:
        cells = ["", "", "error"]
    else:
        cells = [
            " ".join(result.text.split()),
            f"{result.confidence:.3f}",
            "sure" if result.sure else "unsure",
        ]
    print_line("\t".join(map(printable, [outcome.label, *cells])))


def _start_csv(columns: tuple[str, ...]) -> Callable[["Outcome"], None]:
    def show(outcome: "Outcome") -> None:
        result = outcome.result
        rows = [{}] if outcome.error else result.to_rows() if hasattr(result, "to_rows") else []
        for row in rows or [result.to_dict()]:
            print_line(csv_line([outcome.file, *map(row.get, columns), outcome.error, outcome.page]))

    print_line(csv_line(["file", *columns, "error", "page"]))
    return show
