"""`digitry read`."""

from typing import Any

from digitry.cli import options
from digitry.cli.reading_options import with_reading_options
from digitry.cli.results import chosen_format, report


@with_reading_options
def read(
    images: options.Images,
    *,
    annotate: options.Annotate = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    output: options.Results = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    settings: options.Settings = None,
    **reading: Any,
) -> None:
    """Read every number in a crop, page or photo: handwriting, print, a display or a meter."""
    from digitry.batch.jobs import read_files

    report(
        read_files,
        images,
        output,
        format=chosen_format(json=as_json, csv=as_csv),
        annotate=annotate,
        threads=threads,
        scheduler=scheduler,
        force=force,
        **reading,
    )
