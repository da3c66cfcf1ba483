"""`digitry table`."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.options import (
    Annotate,
    Force,
    Images,
    Json,
    MinConfidence,
    Model,
    Scheduler,
    Settings,
    Threads,
)
from digitry.cli.results import chosen_format, report

KNOWN = "What you know of the table"


def table(
    images: Images,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a .csv, .xlsx or .jsonl file. Repeat a stopped run to go on.",
        ),
    ] = None,
    crop: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Search only this region.")] = None,
    rotate: Annotated[
        float | None,
        typer.Option(
            metavar="DEGREES", help="Turn the picture clockwise, before any crop. 0 keeps it as it is."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=PATTERN][@MIN..MAX]",
            help="Repeat it for each column from the left, as in 'rain=*.#@0..200'.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(
            "--pattern",
            metavar="PATTERN",
            help="Of every number, such as '#.###'. # is a digit, * any digits, ? follows what is optional.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    decimals: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The last N digits follow a point, shown or not.", rich_help_panel=KNOWN
        ),
    ] = None,
    minimum: Annotated[
        float | None,
        typer.Option("--min", metavar="VALUE", help="The least that a number can be.", rich_help_panel=KNOWN),
    ] = None,
    maximum: Annotated[
        float | None,
        typer.Option("--max", metavar="VALUE", help="The most that it can be.", rich_help_panel=KNOWN),
    ] = None,
    annotate: Annotate = None,
    model: Model = None,
    word_model: Annotated[
        str, typer.Option(metavar="MODEL", help="Read words with this model file.")
    ] = "words",
    as_json: Json = False,
    cells: Annotated[
        bool, typer.Option("--cells", help="Print CSV with a row for each cell, as pages are ready.")
    ] = False,
    min_confidence: MinConfidence = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    force: Force = False,
    settings: Settings = None,
) -> None:
    """Read every table in PDFs, scans and photos, as CSV or a workbook. An unsure cell starts with ?."""
    from digitry.batch.jobs import read_table_files

    report(
        read_table_files,
        images,
        output,
        streaming=as_json or cells,
        model="numbers" if model is None else model,
        word_model=word_model,
        format=chosen_format(json=as_json, cells=cells),
        crop=crop,
        rotate=rotate,
        columns=column,
        pattern=pattern,
        decimals=decimals,
        minimum=minimum,
        maximum=maximum,
        min_confidence=min_confidence,
        annotate=annotate,
        threads=threads,
        scheduler=scheduler,
        force=force,
    )
