"""`digitry table`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from digitry.cli.annotations import Annotate, Annotator
from digitry.cli.console import say
from digitry.cli.options import Force, Images, Json, MinConfidence, Model, Threads, check_outputs
from digitry.cli.results import UNSURE, Run, print_json, print_line
from digitry.errors import DigitryError

if TYPE_CHECKING:
    from digitry.batch.stream import Outcome
    from digitry.batch.tables import Ledger


def table(
    images: Images,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .csv or an .xlsx file.")
    ] = None,
    crop: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Search only this region.")] = None,
    rotate: Annotated[
        float, typer.Option(metavar="DEGREES", help="Turn the picture clockwise, before any crop.")
    ] = 0,
    annotate: Annotate = None,
    model: Model = None,
    as_json: Json = False,
    min_confidence: MinConfidence = None,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Read a table of numbers, ruled or not, as CSV. An unsure cell starts with ?."""
    from digitry.batch.tables import Ledger
    from digitry.reading.models import resolve
    from digitry.reading.reader import NumberReader
    from digitry.reading.tables import read_tables

    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise DigitryError(f"{output}: the name must end in .csv or .xlsx")
    check_outputs(force, output)
    reader = resolve("numbers" if model is None else model, NumberReader)
    job = partial(read_tables, model=reader, crop=crop, rotate=rotate, min_confidence=min_confidence)
    job([])  # A faulty option is then one error, not one for each picture.
    run, ledger = Run(images, Annotator(annotate, force, rotate) if annotate else None), Ledger()
    with closing(run.outcomes(job, threads, streaming=as_json)) as outcomes:
        for outcome in outcomes:
            ledger.add(outcome)
            _remark(outcome)
            if as_json:
                print_json(outcome.to_dict())
    for page in ledger.pages:
        if misfit := ledger.misfit(page):
            say(f"{page.file}, page {page.page}: {misfit}")
            run.status = max(run.status, UNSURE)
    if output or not as_json:
        _write(ledger, run.several, output)
    raise typer.Exit(run.status)


def _remark(outcome: "Outcome") -> None:
    result = outcome.result
    if outcome.error:
        return
    if not result.cells:
        say(f"{outcome.label}: no table found")
    elif unsure := sum(not cell.sure for row in result.cells for cell in row):
        say(f"{outcome.label}: {unsure} of {result.shape[0]}×{result.shape[1]} cells unsure, marked with ?")
    elif not result.text:
        say(f"{outcome.label}: the table is empty")
    if result.other_grids:
        say(f"{outcome.label}: has more than one grid; the most prominent was read, and --crop picks another")


def _write(ledger: "Ledger", several: bool, output: Path | None) -> None:
    from digitry.batch.csv_output import csv_line, write_csv
    from digitry.files import write_file

    if output and not ledger.widths:
        say(f"{output}: not written, since there is no table")
        return
    rows = ledger.rows() if several else ledger.pages[0].rows
    if output is None:
        for row in rows:
            print_line(csv_line(row))
    elif output.suffix.lower() == ".csv":
        write_csv(output, rows)
    else:
        from digitry.batch.workbook import workbook_bytes

        write_file(output, workbook_bytes(rows, labels=int(several), heading=several))
