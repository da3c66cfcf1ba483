"""`digitry.read`, and the readers of numbers and of words that it uses."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.load import Picture, load_image
from digitry.reading.boxes import placed
from digitry.reading.classifier import checked_confidence
from digitry.reading.crops import Crop, turn
from digitry.reading.line_model import LineModel
from digitry.reading.meter import Dials, read_meters
from digitry.reading.options import ReadOptions
from digitry.reading.patterns import Expectation
from digitry.reading.pipeline import Pipeline
from digitry.reading.resolving import ModelName, resolve
from digitry.reading.results import Number, Reading, Word
from digitry.reading.selection import select

# Pictures are read together, until there are this many or they have this many pixels.
BATCH, BATCH_PIXELS = 64, 8_000_000


class Reader(LineModel):
    """A line model that reads pictures."""

    def read(self, image: Picture, **options: Any) -> Reading:
        """Read a path, bytes, a PIL image or an array. The options are those of `NumberReader.read_many`."""
        return self.read_many([image], **options)[0]

    def read_many(self, images: Iterable[Picture], **options: Any) -> list[Reading]:
        raise NotImplementedError


class WordReader(Reader):
    """Reads printed words in the letters of its alphabet, beside the shipped reader of numbers."""

    KIND, NUMERIC, STRETCH, FURTHER_VIEWS = "word reader", False, 1.15, 1

    def read_many(self, images: Iterable[Picture], **options: Any) -> list[Reading]:
        options |= {"words": True, "word_model": self}
        return resolve("numbers", NumberReader).read_many(images, **options)


class NumberReader(Reader):
    """Reads numbers in the digits of its alphabet."""

    KIND, NUMERIC, STRETCH, FURTHER_VIEWS = "reader", True, 1.0, 4

    def pipeline(
        self,
        word_model: ModelName | WordReader = "words",
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> Pipeline:
        line = self.min_confidence if min_confidence is None else checked_confidence(min_confidence)
        words = cache(lambda: resolve(word_model, WordReader))
        if word_model != "words":  # A faulty one is refused before any picture is read.
            words()
        return Pipeline(self, words, line, threads)

    def read_many(
        self,
        images: Iterable[Picture],
        *,
        dial: Dials = None,
        scale: float = 1,
        word_model: ModelName | WordReader = "words",
        min_confidence: float | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> list[Reading]:
        """Read every number in each crop, page or photo. `options` are those of `ReadOptions`.

        `dial` is a meter's dials, from the highest place down: each a `Dial`, four numbers or
        `"NAME=X,Y,W,H:ccw"`. They join the wheels in one value, which `scale` multiplies.
        A result is sure from `min_confidence`. `threads` limits the cores used.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise DigitryError("read_many takes a list of pictures; call read for one")
        if dial or scale != 1:
            rest = {"word_model": word_model, "min_confidence": min_confidence, "threads": threads}
            return read_meters(self.read_many, self.min_confidence, images, dial, scale, **rest, **options)
        pipeline, wanted = self.pipeline(word_model, min_confidence, threads), ReadOptions(**options)
        for _, expectation in wanted.regions:
            expectation.check(self.alphabet)
        readings = []
        for greys in _batches(turn(load_image(image), wanted.angle) for image in images):
            by_crop = [_read_within(pipeline, greys, *region, wanted) for region in wanted.regions]
            readings += [own[0] if len(own) == 1 else together(own) for own in zip(*by_crop, strict=True)]
        return readings


def read(image: Picture, *, model: ModelName | Reader = "numbers", **options: Any) -> Reading:
    """Read every number, and with `words=True` every printed word, in a path, bytes, a PIL image or an array.

    The options are `crop`, `rotate`, `pattern`, `decimals`, `minimum`, `maximum`, `single`, `largest`,
    `words` and `label`, as `ReadOptions` describes them, and `dial`, `scale`, `word_model`, `min_confidence`
    and `threads`.
    """
    return resolve_reader(model).read(image, **options)


def resolve_reader(model: ModelName | Reader) -> Reader:
    return resolve(model, NumberReader, WordReader)


def _batches(greys: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    batch, pixels = [], 0
    for grey in greys:
        batch.append(grey)
        pixels += grey.size
        if len(batch) == BATCH or pixels >= BATCH_PIXELS:
            yield batch
            batch, pixels = [], 0
    if batch:
        yield batch


def _read_within(
    pipeline: Pipeline,
    greys: list[np.ndarray],
    crop: Crop | None,
    expectation: Expectation,
    options: ReadOptions,
) -> Iterator[Reading]:
    """What one crop of each picture holds, with the crop's name, and with boxes in the picture's pixels."""
    regions = [crop.within(grey.shape) if crop else (0, 0, *grey.shape[::-1]) for grey in greys]
    parts = [
        grey[top:bottom, left:right] for grey, (left, top, right, bottom) in zip(greys, regions, strict=True)
    ]
    pages = pipeline.pages(
        parts, settled=options.rotate is not None, words=options.words or bool(options.label)
    )
    choosy = crop or expectation or options.single or options.largest or options.label
    for page, region in zip(pages, regions, strict=True):
        lines = select(pipeline.decoder, page.lines, page.direction, options, expectation)
        words: list[Word] = [
            placed(word, region, crop.name) if crop else word for line in lines for word in line
        ]
        numbers = [word.number for word in words if word.number]
        if crop and not numbers:
            left, top, right, bottom = region
            box = ((left, top), (right, top), (right, bottom), (left, bottom))
            numbers = [Number("", None, 0.0, False, (), box, crop.name)]
        with_words = options.words and not options.label
        counts = tuple(map(len, lines)) if with_words or (page.detection and not choosy) else None
        yield Reading(tuple(numbers), tuple(words) if with_words else None, counts)


def together(readings: tuple[Reading, ...]) -> Reading:
    numbers = tuple(number for reading in readings for number in reading.numbers)
    if readings[0].words is None:
        return Reading(numbers)
    words = tuple(word for reading in readings for word in reading.words or ())
    return Reading(numbers, words, tuple(count for reading in readings for count in reading.counts or ()))
