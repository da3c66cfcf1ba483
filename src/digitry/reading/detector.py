"""Finding words of any size: one small network, run over ever smaller copies of the picture."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from digitry.engine import Network
from digitry.errors import DigitryError
from digitry.reading.survey import CELL, FOLD, OUTPUTS, PREPROCESSING, WORD, folded, levelled
from digitry.reading.words import CANDIDATE, Word, gather, pairs
from digitry.store.model_file import StoredModel, model_path, read_model, write_model

SHIPPED_PATH = model_path("numbers").with_name("detector.safetensors")
SMALLEST, LARGEST = 9.3, 23.5
"""The heights of the words that each copy answers for. The picture itself also answers for smaller ones."""
LEGIBLE = 5.0
SEARCHED_PIXELS = 3_300_000
"""A copy that is larger than this is searched only where the next smaller one shows small writing."""
# Tiles come in few shapes, since the engine makes a plan for each. Their rims overlap and are thrown away.
SIDES, RIM = (64, 128, 256, 384), 16
FLAT = 6
"""A tile whose greys differ by less than this is blank."""


def pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The picture, and copies of half the size each, until one could not hold a word that is too large."""
    levels = [grey]
    while min(levels[-1].shape) > 28:
        rows, columns = (side // 2 for side in levels[-1].shape)
        levels.append(
            cv2.resize(levels[-1][: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        )
    return levels


class Detector:
    """Says where a picture has writing, how it is turned, and whether it looks like digits."""

    def __init__(self, network: Network, recipe: Mapping[str, Any] | None = None) -> None:
        if network.cost((64 // FOLD, 64 // FOLD, FOLD * FOLD)).output_shape != (
            64 // CELL,
            64 // CELL,
            OUTPUTS,
        ):
            raise DigitryError(f"the network does not give {OUTPUTS} outputs a cell")
        self.network, self.recipe = network, dict(recipe or {})

    def words(self, levels: Sequence[np.ndarray]) -> list[Word]:
        """The words in a `pyramid`, in pixels of its first picture."""
        found: list[Word] = []
        hints: list[Word] = []
        for number, grey in reversed(list(enumerate(levels))):
            scale, tiles = 2**number, list(_tiles(grey.shape))
            if grey.size > SEARCHED_PIXELS and (hints or found):
                points = (
                    np.array([point for word in hints for point in (word.centre, *word.corners(1, 1))])
                    / scale
                )
                tiles = [tile for tile in tiles if _holds(tile, points)]
            words = gather(*self._survey(grey, tiles), scale)
            least = SMALLEST if number else LEGIBLE
            hints = [word for word in words if word.height < (SMALLEST + 1.5) * scale]
            found += [word for word in words if least <= word.height / scale <= LARGEST]
        return _distinct(found)

    def _survey(self, grey: np.ndarray, tiles: Sequence["Tile"]) -> tuple[np.ndarray, np.ndarray]:
        """The cells that may be on a word: their columns and rows as complex numbers, and their outputs."""
        places, outputs = [np.zeros(0, complex)], [np.zeros((0, OUTPUTS), np.float32)]
        for (top, height, rows), (left, width, columns) in tiles:
            part = grey[top : top + height, left : left + width]
            darkest, lightest, _, _ = cv2.minMaxLoc(part)
            if lightest - darkest < FLAT:
                continue
            level = np.zeros((height, width), np.float32)
            level[: part.shape[0], : part.shape[1]] = levelled(part)
            cells = self.network.predict(folded(level)[None], threads=1)[0][rows, columns]
            y, x = np.nonzero(cells[..., WORD] > CANDIDATE)
            places.append(x + (left // CELL + columns.start) + 1j * (y + (top // CELL + rows.start)))
            outputs.append(cells[y, x])
        return np.concatenate(places), np.concatenate(outputs)

    def save(self, path: str | os.PathLike[str]) -> None:
        metadata = {"network": self.network.describe(), "preprocessing": PREPROCESSING, "recipe": self.recipe}
        write_model(path, "detector", metadata, self.network.tensors())

    @classmethod
    def restore(cls, stored: StoredModel) -> "Detector":
        settings = stored.metadata
        if settings["preprocessing"] != PREPROCESSING:
            raise DigitryError(f"needs the preprocessing {settings['preprocessing']}; upgrade digitry")
        return cls(Network.restore(settings["network"], stored.tensors), settings["recipe"])


@cache
def shipped_detector() -> Detector:
    return Detector.restore(read_model(SHIPPED_PATH))


Span = tuple[int, int, slice]
"""One side of a tile: its first pixel, its length, and those of its cells that count."""
Tile = tuple[Span, Span]


def _spans(length: int) -> Iterator[Span]:
    start = 0
    while length - start > SIDES[-1]:
        yield start, SIDES[-1], slice(bool(start) * RIM // CELL, (SIDES[-1] - RIM) // CELL)
        start += SIDES[-1] - 2 * RIM
    side = next(side for side in SIDES if side >= length - start)
    yield start, side, slice(bool(start) * RIM // CELL, -((start - length) // CELL))


def _tiles(shape: tuple[int, ...]) -> Iterator[Tile]:
    return ((down, across) for down in _spans(shape[0]) for across in _spans(shape[1]))


def _holds(tile: Tile, points: np.ndarray) -> bool:
    (top, height, _), (left, width, _) = tile
    x, y = points.real - left, points.imag - top
    return bool(((x >= 0) & (x < width) & (y >= 0) & (y < height)).any())


def _distinct(words: list[Word]) -> list[Word]:
    """Drop each word that is mostly covered by a better one, as when two copies have both found it."""
    if len(words) < 2:
        return words
    near = pairs(words, 0)
    lengths, heights, scores = (
        np.array([getattr(word, name) for word in words]) for name in ("length", "height", "score")
    )
    merit = lengths * scores**4
    covered = np.zeros(len(words))
    overlap = (-near.gap * np.maximum(heights[near.first], heights[near.second])).clip(
        0, lengths[near.second]
    )
    same = (near.drop < 0.3) & (near.ratio > 0.68)
    np.add.at(
        covered, np.where(merit[near.first] > merit[near.second], near.second, near.first), overlap * same
    )
    return [word for word, share in zip(words, covered / lengths, strict=True) if share < 0.7]
