"""Opening a model of any kind, and the one-call ways to use the shipped ones."""

from typing import Any

from digitry.imaging.load import Picture
from digitry.reading.classifier import Classification, Classifier
from digitry.reading.resolving import ModelName, resolve, restored
from digitry.store.model_file import StoredModel, read_model


def load(model: ModelName) -> Any:
    """Open a model file, or the shipped `"digits"`, `"numbers"` or `"words"`.

    Gives back whichever was saved: a `Classifier`, a `NumberReader`, a `WordReader` or an estimator.
    """
    return restored(model, read_model(model), _restore)


def _restore(stored: StoredModel) -> Any:
    if stored.kind == "classifier":
        return Classifier.restore(stored)
    if stored.kind in ("reader", "word reader"):
        from digitry.reading.reader import NumberReader, WordReader

        return (NumberReader if stored.kind == "reader" else WordReader).restore(stored)
    if stored.kind == "detector":
        from digitry.reading.detector import Detector

        return Detector.restore(stored)
    if stored.kind == "layout":
        from digitry.reading.tables.layout import LayoutModel

        return LayoutModel.restore(stored)
    if stored.kind == "dial":
        from digitry.reading.dial import DialReader

        return DialReader.restore(stored)
    if stored.kind == "network":
        from digitry.engine import Network

        return Network.restore(stored.metadata["network"], stored.tensors)
    from digitry.nets import restore

    return restore(stored)


def classify(
    image: Picture, *, model: ModelName | Classifier = "digits", min_confidence: float | None = None
) -> Classification:
    """Name the one glyph in a path, bytes, a PIL image or an array, by default as a digit."""
    return resolve(model, Classifier).classify(image, min_confidence=min_confidence)
