"""Opening a model of any kind, and the one-call ways to use the shipped ones."""

import functools
import os
from typing import Any, TypeVar

from digitry.errors import DigitryError
from digitry.imaging.load import Picture
from digitry.reading.classifier import Classification, Classifier
from digitry.store.model_file import SHIPPED, StoredModel, read_model

Model = TypeVar("Model")
ModelName = str | os.PathLike[str]
MOST_CLASSES = 100_000
"""Every picture of a batch gets a score for each, so a file may not name any number of them."""
USES = {
    "Classifier": "a glyph classifier, for `classify`",
    "NumberReader": "a number reader, for `read`",
    "WordReader": "a word reader, for `read --words`",
}


def load(model: ModelName) -> Any:
    """Open a model file, or the shipped `"digits"`, `"numbers"` or `"words"`.

    Gives back whichever was saved: a `Classifier`, a `NumberReader`, a `WordReader` or an estimator.
    """
    stored = read_model(model)
    try:
        return _restore(stored)
    except DigitryError as error:
        raise DigitryError(f"{model}: {error}") from error
    except Exception as error:  # Whatever wrong metadata trips over, as the model is put together.
        raise DigitryError(
            f"{model}: is damaged: its metadata does not describe a model ({error!r})"
        ) from error


def _restore(stored: StoredModel) -> Any:
    if len(stored.metadata.get("alphabet", ())) > MOST_CLASSES:
        raise DigitryError(f"has more than the limit of {MOST_CLASSES:,} classes")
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


_shipped = functools.cache(load)


def resolve(model: ModelName | Model, *kinds: type[Model]) -> Model:
    """`model` itself, or the model that it names, which must be one of `kinds`. Shipped ones load once."""
    named = isinstance(model, str | os.PathLike)
    found = (_shipped if model in SHIPPED else load)(model) if named else model  # type: ignore[arg-type]
    if not isinstance(found, kinds):
        actual = USES.get(type(found).__name__, f"a {type(found).__name__}")
        wanted = " or ".join(USES[kind.__name__].partition(",")[0] for kind in kinds)
        raise DigitryError(f"{model if named else 'the model'}: is {actual}; {wanted} is needed here")
    return found


def classify(
    image: Picture, *, model: ModelName | Classifier = "digits", min_confidence: float | None = None
) -> Classification:
    """Name the one glyph in a path, bytes, a PIL image or an array, by default as a digit."""
    return resolve(model, Classifier).classify(image, min_confidence=min_confidence)
