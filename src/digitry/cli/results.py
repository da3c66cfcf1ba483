"""Running a job over the user's pictures, and printing the results as plain text, JSON or CSV."""

import json
import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from digitry.batch.csv_output import csv_line
from digitry.cli.console import printable, progress_bar, say
from digitry.errors import DigitryError

if TYPE_CHECKING:
    from digitry.batch.stream import Job, Outcome

SURE, UNSURE, ERROR = 0, 1, 2
CSV_COLUMNS = ("text", "confidence", "sure")


def report(
    images: list[str],
    job: "Job",
    *,
    as_json: bool = False,
    as_csv: bool = False,
    threads: int | None = None,
    columns: tuple[str, ...] = CSV_COLUMNS,
) -> NoReturn:
    """Print each picture's result as it is ready, then exit with the worst status among them.

    A result has `text`, `confidence`, `sure` and `to_dict()`. In CSV it fills `columns` from that
    dictionary, or from each dictionary of its `to_rows()`.
    """
    from digitry.batch.inputs import find_inputs, is_folder
    from digitry.batch.stream import stream

    if as_json and as_csv:
        raise DigitryError("choose one of --json and --csv")
    several = len(images) > 1 or is_folder(images[0])
    show = _show_json if as_json else _start_csv(columns) if as_csv else _show_row if several else _show_text
    status = SURE
    # On a terminal, the lines themselves show the progress.
    bar = progress_bar("Pictures", show=several and not sys.stdout.isatty())
    with bar as update, closing(stream(job, find_inputs(images), threads)) as outcomes:
        for outcome in outcomes:
            if outcome.error:
                say(f"error: {outcome.error}")
            show(outcome)
            status = max(status, ERROR if outcome.error else SURE if outcome.result.sure else UNSURE)
            update(advance=1)
    raise typer.Exit(status)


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
    print_line("\t".join(map(printable, [outcome.file, *cells])))


def _start_csv(columns: tuple[str, ...]) -> Callable[["Outcome"], None]:
    def show(outcome: "Outcome") -> None:
        result = outcome.result
        rows = [{}] if outcome.error else result.to_rows() if hasattr(result, "to_rows") else []
        for row in rows or [result.to_dict()]:
            print_line(csv_line([outcome.file, *map(row.get, columns), outcome.error]))

    print_line(csv_line(["file", *columns, "error"]))
    return show
