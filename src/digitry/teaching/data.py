"""Whole data sets: through a job on every core, into a pack, and generated ones into folders."""

import io
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from digitry.batch.inputs import Input
from digitry.batch.stream import Job, stream
from digitry.checks import check_whole
from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.imaging.grey import Grey
from digitry.imaging.normalise import SIZE, normalise_glyph
from digitry.store.dataset import Dataset
from digitry.store.trees import class_folder
from digitry.synth.fonts.faces import FontSources
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.glyphs import MOST_SAMPLES, GlyphSampler

COUNT = 1000
_AT_ONCE = 2000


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


def write_samples(
    folder: str | os.PathLike[str],
    count: int | None = None,
    *,
    alphabet: str = DIGITS,
    fonts: FontSources = None,
    plain: bool = False,
    seed: int = 0,
    force: bool = False,
) -> int:
    """Write `count` samples as 32×32 PNG files, dark on white, and return how many were written.

    With `plain` and no `count`, each glyph of each font is written once, under the font's name. A folder that
    is not empty needs `force`; files of the same name are then replaced, and others stay.
    """
    root = Path(folder)
    count = count if count is None else check_whole("count", count, 1, MOST_SAMPLES)
    rng = np.random.default_rng(check_whole("seed", seed, 0, 2**63 - 1))
    written = 0
    try:
        if root.exists() and any(root.iterdir()) and not force:
            raise DigitryError(f"{root}: is not empty; choose another folder, or add --force")
        sampler = GlyphSampler.find(alphabet, fonts, plain)
        samples = _each_glyph(sampler) if plain and count is None else _drawn(sampler, count or COUNT, rng)
        for character, name, pixels in samples:
            file = root / class_folder(character, list(sampler.alphabet)) / f"{name}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            content = io.BytesIO()
            Image.fromarray(np.rint(255 - 255 * pixels).astype(np.uint8)).save(content, "PNG")
            write_file(file, content.getvalue())
            written += 1
    except OSError as error:
        raise DigitryError(f"{root}: cannot hold the samples: {error.strerror}") from error
    return written


def _each_glyph(sampler: GlyphSampler) -> Iterator[tuple[str, str, np.ndarray]]:
    numbers = {font: number for number, font in enumerate(sampler.fonts)}  # fonts may share a name
    for character, font, pixels in sampler.each_glyph():
        yield character, f"{numbers[font]:04}-{font.path.stem}", pixels


def _drawn(
    sampler: GlyphSampler, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, str, np.ndarray]]:
    for start in range(0, count, _AT_ONCE):
        pixels, labels = sampler.draw(min(_AT_ONCE, count - start), rng)
        for number, (sample, label) in enumerate(zip(pixels, labels, strict=True), start):
            yield sampler.alphabet[label], f"{number:07}", sample
