"""`digitry read`."""

from typing import Annotated

import typer

from digitry.cli.options import (
    Annotate,
    Csv,
    Force,
    Images,
    Json,
    MinConfidence,
    Model,
    Results,
    Scheduler,
    Settings,
    Threads,
)
from digitry.cli.results import chosen_format, report

KNOWN = "What you know of the number"
PLACE = "Where it is"


def read(
    images: Images,
    crop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,W,H",
            help="Search only this region. Repeat it for several, as NAME=X,Y,W,H or NAME=X,Y,W,H:PATTERN.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    rotate: Annotated[
        float | None,
        typer.Option(
            metavar="DEGREES",
            help="Turn the picture clockwise, before any crop. Any angle, 0 too, settles which way is up.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    single: Annotated[
        bool,
        typer.Option(
            "--single", help="Each picture is one number, whatever its gaps.", rich_help_panel=PLACE
        ),
    ] = False,
    largest: Annotated[
        bool, typer.Option("--largest", help="Give only the most prominent number.", rich_help_panel=PLACE)
    ] = False,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="WORDS",
            help="Give only the numbers with such a label, as in TOTAL.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Read the printed words too.")] = False,
    word_model: Annotated[
        str, typer.Option(metavar="MODEL", help="Read words with this model file.")
    ] = "words",
    pattern: Annotated[
        str | None,
        typer.Option(
            "--pattern",
            metavar="PATTERN",
            help="Such as '#####.#'. # is a digit, * any number of digits, ? follows what is optional.",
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
        typer.Option("--min", metavar="VALUE", help="The least it can be.", rich_help_panel=KNOWN),
    ] = None,
    maximum: Annotated[
        float | None,
        typer.Option("--max", metavar="VALUE", help="The most it can be.", rich_help_panel=KNOWN),
    ] = None,
    annotate: Annotate = None,
    model: Model = None,
    as_json: Json = False,
    as_csv: Csv = False,
    min_confidence: MinConfidence = None,
    output: Results = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    force: Force = False,
    settings: Settings = None,
) -> None:
    """Read every number in a crop, page or photo: handwriting, print, a display or a meter's drums."""
    from digitry.batch.jobs import read_files

    report(
        read_files,
        images,
        output,
        model="numbers" if model is None else model,
        format=chosen_format(json=as_json, csv=as_csv),
        crop=crop,
        rotate=rotate,
        pattern=pattern,
        decimals=decimals,
        minimum=minimum,
        maximum=maximum,
        single=single,
        largest=largest,
        label=label,
        words=words,
        word_model=word_model,
        min_confidence=min_confidence,
        annotate=annotate,
        threads=threads,
        scheduler=scheduler,
        force=force,
    )
