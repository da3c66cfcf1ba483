"""`digitry read`."""

from digitry.cli import options
from digitry.cli.results import chosen_format, report


def read(
    images: options.Images,
    crop: options.Crops = None,
    dial: options.Dials = None,
    rotate: options.Rotate = None,
    single: options.Single = False,
    largest: options.Largest = False,
    label: options.Label = None,
    words: options.Words = False,
    word_model: options.WordModel = "words",
    pattern: options.Pattern = None,
    decimals: options.Decimals = None,
    minimum: options.Minimum = None,
    maximum: options.Maximum = None,
    scale: options.Scale = 1,
    annotate: options.Annotate = None,
    model: options.Model = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    min_confidence: options.MinConfidence = None,
    output: options.Results = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    settings: options.Settings = None,
) -> None:
    """Read every number in a crop, page or photo: handwriting, print, a display or a meter."""
    from digitry.batch.jobs import read_files

    report(
        read_files,
        images,
        output,
        model="numbers" if model is None else model,
        format=chosen_format(json=as_json, csv=as_csv),
        crop=crop,
        dial=dial,
        scale=scale,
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
