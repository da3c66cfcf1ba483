"""`digitry classify`."""

from functools import partial

from digitry.cli.options import Csv, Images, Json, MinConfidence, Model, Threads
from digitry.cli.results import report


def classify(
    images: Images,
    model: Model = None,
    as_json: Json = False,
    as_csv: Csv = False,
    min_confidence: MinConfidence = None,
    threads: Threads = None,
) -> None:
    """Name the one digit, or other glyph, in each picture."""
    from digitry.reading.classifier import Classifier
    from digitry.reading.models import resolve

    classifier = resolve("digits" if model is None else model, Classifier)
    job = partial(classifier.classify_many, min_confidence=min_confidence, threads=1)
    report(images, job, as_json=as_json, as_csv=as_csv, threads=threads)
