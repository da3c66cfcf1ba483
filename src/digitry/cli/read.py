"""`digitry read`."""

from typing import Any

from digitry.cli.declaring import command
from digitry.cli.options import ANNOTATE, CSV, FORCE, IMAGES, JSON, RESULTS, SCHEDULER, SETTINGS, THREADS
from digitry.cli.reading_options import READING
from digitry.cli.results import chosen_format, report


@command(IMAGES, READING, ANNOTATE, JSON, CSV, RESULTS, THREADS, SCHEDULER, FORCE, SETTINGS)
def read(as_json: bool, as_csv: bool, **options: Any) -> None:
    """Read every number in a crop, page or photo: handwriting, print, a display or a meter."""
    from digitry.batch.jobs import read_files

    report(read_files, format=chosen_format(json=as_json, csv=as_csv), **options)
