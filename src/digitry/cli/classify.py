"""`digitry classify`."""

from typing import Any

from digitry.cli.declaring import command
from digitry.cli.options import (
    CSV,
    FORCE,
    IMAGES,
    JSON,
    MIN_CONFIDENCE,
    RESULTS,
    SCHEDULER,
    THREADS,
    model_option,
)
from digitry.cli.results import chosen_format, report


@command(IMAGES, model_option("digits"), JSON, CSV, MIN_CONFIDENCE, RESULTS, THREADS, SCHEDULER, FORCE)
def classify(as_json: bool, as_csv: bool, **options: Any) -> None:
    """Name the one digit, or other glyph, in each picture."""
    from digitry.batch.jobs import classify_files

    report(classify_files, format=chosen_format(json=as_json, csv=as_csv), **options)
