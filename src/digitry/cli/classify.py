"""`digitry classify`."""

from digitry.cli.options import Csv, Force, Images, Json, MinConfidence, Model, Results, Scheduler, Threads
from digitry.cli.results import chosen_format, report


def classify(
    images: Images,
    model: Model = None,
    as_json: Json = False,
    as_csv: Csv = False,
    min_confidence: MinConfidence = None,
    output: Results = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Name the one digit, or other glyph, in each picture."""
    from digitry.batch.jobs import classify_files

    report(
        classify_files,
        images,
        output,
        model="digits" if model is None else model,
        format=chosen_format(json=as_json, csv=as_csv),
        min_confidence=min_confidence,
        threads=threads,
        scheduler=scheduler,
        force=force,
    )
