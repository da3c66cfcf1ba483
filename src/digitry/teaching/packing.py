"""A whole data set through a job, on every core."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from digitry.batch.inputs import Input
from digitry.batch.stream import Job, stream
from digitry.errors import DigitryError
from digitry.imaging.grey import Grey
from digitry.imaging.normalise import SIZE, normalise_glyph
from digitry.store.dataset import Dataset


def results_of(job: Job, data: Dataset, threads: int | None = None) -> Iterator[Any]:
    """One for each picture, in order. A picture that cannot be read is an error."""
    inputs = (
        Input(f"{data.origin}: {name}", source) for name, source in zip(data.names, data.sources, strict=True)
    )
    for outcome in stream(job, inputs, threads):
        if outcome.error:
            raise DigitryError(outcome.error)
        yield outcome.result


def packed(data: Dataset, threads: int | None = None) -> Dataset:
    """The data set as a pack holds it: each picture as a classifier sees it, in bytes."""
    if data.normalised:
        return data
    glyphs: Any = np.fromiter(results_of(_glyphs, data, threads), np.dtype((np.uint8, (SIZE, SIZE))))
    return replace(data, sources=glyphs, normalised=True)


def _glyphs(pictures: list[Grey]) -> list[Grey]:
    return [np.rint(255 * normalise_glyph(picture)).astype(np.uint8) for picture in pictures]
