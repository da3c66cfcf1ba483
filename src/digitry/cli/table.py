"""`digitry table`."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.options import Annotate, Force, Images, Json, MinConfidence, Model, Scheduler, Threads
from digitry.cli.results import chosen_format, report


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
        float, typer.Option(metavar="DEGREES", help="Turn the picture clockwise, before any crop.")
    ] = 0,
    annotate: Annotate = None,
    model: Model = None,
    as_json: Json = False,
    cells: Annotated[
        bool, typer.Option("--cells", help="Print CSV with a row for each cell, as pages are ready.")
    ] = False,
    min_confidence: MinConfidence = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Read a table of numbers, ruled or not, as CSV. An unsure cell starts with ?."""
    from digitry.batch.jobs import read_table_files

    report(
        read_table_files,
        images,
        output,
        streaming=as_json or cells,
        model="numbers" if model is None else model,
        format=chosen_format(json=as_json, cells=cells),
        crop=crop,
        rotate=rotate,
        min_confidence=min_confidence,
        annotate=annotate,
        threads=threads,
        scheduler=scheduler,
        force=force,
    )
