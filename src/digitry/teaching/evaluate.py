"""Measuring a classifier or a number reader on labelled pictures."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from digitry.errors import DigitryError
from digitry.reading.classifier import BATCH, Classifier
from digitry.reading.line_model import LineModel
from digitry.reading.models import load
from digitry.store.datasets import Dataset, Part, load_dataset
from digitry.teaching.data import results_of
from digitry.teaching.evaluation import Evaluation

logger = logging.getLogger("digitry")


def evaluate(
    model: Any = None,
    dataset: str | os.PathLike[str] | Dataset | None = None,
    *,
    part: Part | None = "test",
    min_confidence: float | None = None,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Read every picture of `dataset` with `model`, which is a classifier, a number reader, or its file.

    With no data set, uses the handwriting that scikit-learn carries. With no model, uses the shipped
    `numbers` if the labels are whole numbers, and else `digits`. `progress` gets the pictures done and
    their total. A picture that cannot be read is an error, since leaving it out would change the score.
    """
    data = load_dataset(dataset, part)
    if model is None:
        model = "numbers" if data.holds_numbers else "digits"
    if isinstance(model, str | os.PathLike):
        model = load(model)
    lines = not isinstance(model, Classifier)
    if lines and not hasattr(model, "read_many"):
        raise DigitryError(
            f"evaluate needs a glyph classifier or a number reader, not a {type(model).__name__}"
        )
    if lines:
        data.require_lines()
    _check_labels(data, model.layout.characters if isinstance(model, LineModel) else model.alphabet, lines)

    texts, confidences, sure = [], [], []
    for result in _results(model, data, min_confidence, threads):
        texts.append(result.text)
        confidences.append(result.confidence)
        sure.append(result.sure)
        if progress:
            progress(len(texts), len(data))
    return Evaluation(data, texts, np.array(confidences), np.array(sure), lines)


def _results(model: Any, data: Dataset, min_confidence: float | None, threads: int | None) -> Iterator[Any]:
    glyphs = isinstance(model, Classifier)
    if glyphs and data.normalised:
        for start in range(0, len(data), BATCH):
            batch = data.subset(range(len(data))[start : start + BATCH])
            yield from model.classify_glyphs(batch.glyphs(), min_confidence=min_confidence, threads=threads)
        return
    job = partial(
        model.classify_many if glyphs else model.read_many, min_confidence=min_confidence, threads=1
    )
    yield from results_of(job, data, threads)


def _check_labels(data: Dataset, alphabet: Sequence[str], lines: bool) -> None:
    """Labels that the model cannot give usually mean the wrong model, or folders named `Sample001`."""
    if not len(data):
        raise DigitryError(f"{data.origin}: holds no pictures")
    wanted = set("".join("".join(data.labels).split())) if lines else set(data.labels) - {""}
    unknown = sorted(wanted - set(alphabet))
    if not unknown:
        return
    listed = " ".join(unknown[:10]) + " …" * (len(unknown) > 10)
    if len(unknown) == len(wanted):
        raise DigitryError(
            f"{data.origin}: the model knows {' '.join(alphabet[:20])}, and none of the labels {listed}; "
            "use a model trained on them"
        )
    logger.warning("%s: the model cannot read %s, so those pictures count as wrong", data.origin, listed)
