"""Read numbers from pictures with small neural networks that teach themselves from fonts.

Each name is imported when it is first used, so that reading a picture does not pay for training.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from digitry.errors import DigitryError as DigitryError
    from digitry.imaging.load import load_image as load_image
    from digitry.imaging.load import load_pages as load_pages
    from digitry.reading.classifier import Classification as Classification
    from digitry.reading.classifier import Classifier as Classifier
    from digitry.reading.crops import Crop as Crop
    from digitry.reading.models import classify as classify
    from digitry.reading.models import load as load
    from digitry.reading.reader import NumberReader as NumberReader
    from digitry.reading.reader import read as read
    from digitry.reading.results import Reading as Reading
    from digitry.reading.table_results import Table as Table
    from digitry.reading.tables import read_table as read_table
    from digitry.store.datasets import load_dataset as load_dataset
    from digitry.synth.glyphs import font_samples as font_samples
    from digitry.teaching.evaluate import evaluate as evaluate
    from digitry.teaching.train import train as train

_HOMES = {
    "Classification": "reading.classifier",
    "Classifier": "reading.classifier",
    "Crop": "reading.crops",
    "DigitryError": "errors",
    "NumberReader": "reading.reader",
    "Reading": "reading.results",
    "Table": "reading.table_results",
    "classify": "reading.models",
    "evaluate": "teaching.evaluate",
    "font_samples": "synth.glyphs",
    "load": "reading.models",
    "load_dataset": "store.datasets",
    "load_image": "imaging.load",
    "load_pages": "imaging.load",
    "read": "reading.reader",
    "read_table": "reading.tables",
    "train": "teaching.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in ("nets", "plots"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
