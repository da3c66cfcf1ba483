"""Read numbers from pictures with small neural networks that teach themselves from fonts.

Each name is imported when it is first used, so that reading a picture does not pay for training.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from digitry.lazy import exports

if TYPE_CHECKING:
    from digitry.batch.jobs import classify_files as classify_files
    from digitry.batch.jobs import read_files as read_files
    from digitry.batch.jobs import read_table_files as read_table_files
    from digitry.batch.run import Summary as Summary
    from digitry.errors import DigitryError as DigitryError
    from digitry.imaging.load import load_image as load_image
    from digitry.imaging.load import load_pages as load_pages
    from digitry.reading.classifier import Classification as Classification
    from digitry.reading.classifier import Classifier as Classifier
    from digitry.reading.crops import Crop as Crop
    from digitry.reading.dial import Dial as Dial
    from digitry.reading.dial import read_dial as read_dial
    from digitry.reading.models import classify as classify
    from digitry.reading.models import load as load
    from digitry.reading.reader import NumberReader as NumberReader
    from digitry.reading.reader import WordReader as WordReader
    from digitry.reading.reader import read as read
    from digitry.reading.results import Reading as Reading
    from digitry.reading.tables.columns import Column as Column
    from digitry.reading.tables.reader import read_table as read_table
    from digitry.reading.tables.reader import read_tables as read_tables
    from digitry.reading.tables.results import Table as Table
    from digitry.store.datasets import load_dataset as load_dataset
    from digitry.synth.glyphs import font_samples as font_samples
    from digitry.teaching.evaluate import evaluate as evaluate
    from digitry.teaching.train import train as train
    from digitry.watching.results import Observation as Observation
    from digitry.watching.run import watch as watch

_find, __dir__, __all__ = exports(
    __name__,
    {
        "batch.jobs": ["classify_files", "read_files", "read_table_files"],
        "batch.run": ["Summary"],
        "errors": ["DigitryError"],
        "imaging.load": ["load_image", "load_pages"],
        "reading.classifier": ["Classification", "Classifier"],
        "reading.crops": ["Crop"],
        "reading.dial": ["Dial", "read_dial"],
        "reading.models": ["classify", "load"],
        "reading.reader": ["NumberReader", "WordReader", "read"],
        "reading.results": ["Reading"],
        "reading.tables.columns": ["Column"],
        "reading.tables.reader": ["read_table", "read_tables"],
        "reading.tables.results": ["Table"],
        "store.datasets": ["load_dataset"],
        "synth.glyphs": ["font_samples"],
        "teaching.evaluate": ["evaluate"],
        "teaching.train": ["train"],
        "watching.results": ["Observation"],
        "watching.run": ["watch"],
    },
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return import_module(f"{__name__}.{name}") if name in ("nets", "plots") else _find(name)
