"""`digitry table`."""

from functools import partial
from typing import Any

from digitry.cli import options as shared
from digitry.cli.declaring import PATH, command, flag, option
from digitry.cli.results import chosen_format, report

_known = partial(option, group="What you know of the table")


@command(
    shared.IMAGES,
    option("--output -o", "FILE", "Write a .csv, .xlsx or .jsonl file. Repeat a stopped run to go on.", PATH),
    option("--crop", "X,Y,W,H", "Search only this region."),
    option("--rotate", "DEGREES", "Turn the picture clockwise, before any crop. 0 keeps it as it is.", float),
    _known(
        "--column columns",
        "NAME[=PATTERN][@MIN..MAX]",
        "Repeat it for each column from the left, as in 'rain=*.#@0..200'.",
        multiple=True,
    ),
    _known(
        "--pattern",
        "PATTERN",
        "Of every number, such as '#.###'. # is a digit, * any digits, ? follows what is optional.",
    ),
    _known("--decimals", "N", "The last N digits follow a point, shown or not.", int),
    _known("--min minimum", "VALUE", "The least that a number can be.", float),
    _known("--max maximum", "VALUE", "The most that it can be.", float),
    shared.ANNOTATE,
    shared.model_option("numbers"),
    shared.WORD_MODEL,
    shared.JSON,
    flag("--cells", "Print CSV with a row for each cell, as pages are ready."),
    shared.MIN_CONFIDENCE,
    shared.THREADS,
    shared.SCHEDULER,
    shared.FORCE,
    shared.SETTINGS,
)
def table(as_json: bool, cells: bool, **options: Any) -> None:
    """Read every table in PDFs, scans and photos, as CSV or a workbook. An unsure cell starts with ?."""
    from digitry.batch.jobs import read_table_files

    format = chosen_format(json=as_json, cells=cells)
    report(read_table_files, streaming=format is not None, format=format, **options)
