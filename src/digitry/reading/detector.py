"""Finding words of any size: one small network, run over ever smaller copies of the picture."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import cv2
import numpy as np

from digitry.engine import Network
from digitry.engine.threads import map_on_threads
from digitry.errors import DigitryError
from digitry.imaging.shrinking import halved
from digitry.reading.survey import (
    CELL,
    FOLD,
    HEIGHT,
    OUTPUTS,
    PREPROCESSING,
    USUAL_HEIGHT,
    WORD,
    folded,
    levelled,
)
from digitry.reading.words import Word, credible, gather, pairs
from digitry.store.model_file import StoredModel, model_path, read_model, write_model

SHIPPED_PATH = model_path("numbers").with_name("detector.safetensors")
SMALLEST, LARGEST = 9.3, 23.5
"""The heights of the words that each copy answers for. The picture itself also answers for smaller ones."""
LEGIBLE = 5.0
SEARCHED_PIXELS = 3_300_000
"""A larger copy, and the picture itself, are searched only where the next copy hints at small writing."""
CANDIDATE, HINT = -0.6, -1.0
"""The logits from which a cell is part of a word, and is such a hint."""
# Tiles come in few shapes, since the engine makes a plan for each. Their rims overlap and are thrown away.
SIDES, RIM = (64, 128, 192), 16
FLAT = 6
"""A tile whose greys differ by less than this is blank."""
_NO_CELLS = np.zeros(0, complex), np.zeros((0, OUTPUTS), np.float32)


def pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The picture, and copies of half the size each, until one could not hold a word that is too large."""
    levels = [grey]
    while min(levels[-1].shape) > 28:
        levels.append(halved(levels[-1]))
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

    def cells(self, grey: np.ndarray, tile: "Tile") -> tuple[np.ndarray, np.ndarray]:
        """The cells that may be on a word: their columns and rows as complex numbers, and their outputs."""
        (top, height, rows), (left, width, columns) = tile
        part = grey[top : top + height, left : left + width]
        darkest, lightest, _, _ = cv2.minMaxLoc(part)
        if lightest - darkest < FLAT:
            return _NO_CELLS
        level = np.zeros((height, width), np.float32)
        level[: part.shape[0], : part.shape[1]] = levelled(part)
        cells = self.network.predict(folded(level)[None], threads=1)[0][rows, columns]
        y, x = np.nonzero(cells[..., WORD] > HINT)
        places = x + (left // CELL + columns.start) + 1j * (y + (top // CELL + rows.start))
        return places, np.nan_to_num(cells[y, x]).clip(-50, 50)  # Offsets size an array.

    def save(self, path: str | os.PathLike[str]) -> None:
        metadata = {"network": self.network.describe(), "preprocessing": PREPROCESSING, "recipe": self.recipe}
        write_model(path, "detector", metadata, self.network.tensors())

    @classmethod
    def restore(cls, stored: StoredModel) -> "Detector":
        settings = stored.metadata
        if settings["preprocessing"] != PREPROCESSING:
            raise DigitryError(f"needs the preprocessing {settings['preprocessing']}; upgrade digitry")
        return cls(Network.restore(settings["network"], stored.tensors), settings["recipe"])


class Search:
    """One picture's search, from its smallest copy to its largest, which goes only as far as it is asked."""

    def __init__(self, detector: Detector, levels: Sequence[np.ndarray], threads: int | None = None) -> None:
        self.levels, self._detector, self._threads = levels, detector, threads
        self._searched = len(levels)
        self._found: list[Word] = []
        self._hints = np.zeros(0, complex)

    def words(self, height: float = 0) -> list[Word]:
        """All the words from this height up, and perhaps some smaller ones."""
        while self._searched == len(self.levels) or (
            self._searched and SMALLEST * 2**self._searched > height
        ):
            self._searched -= 1
            self._search(self._searched)
        return credible(_distinct(self._found))

    def _search(self, number: int) -> None:
        grey, scale = self.levels[number], 2**number
        tiles = list(_tiles(grey.shape))
        if (
            (grey.size > SEARCHED_PIXELS or not number)
            and len(tiles) > 1
            and (self._found or len(self._hints))
        ):
            tiles = [tile for tile in tiles if _holds(tile, self._hints)]
        threads = self._threads if len(tiles) > 2 else 1
        cells = map_on_threads(partial(self._detector.cells, grey), tiles, threads)
        places, outputs = map(np.concatenate, zip(_NO_CELLS, *cells, strict=True))
        small = USUAL_HEIGHT * 2 ** outputs[:, HEIGHT].clip(-3, 3) < LARGEST / 2
        self._hints = (places[small] + (0.5 + 0.5j)) * CELL * 2
        likely = outputs[:, WORD] > CANDIDATE
        words, least = gather(places[likely], outputs[likely], scale), SMALLEST if number else LEGIBLE
        self._found += [word for word in words if least <= word.height / scale <= LARGEST]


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
    """Whether any point is on the cells that count, or nearly so."""
    inside = np.ones(len(points), bool)
    for (start, _, cells), places in zip(tile, (points.imag, points.real), strict=True):
        inside &= (places > start + CELL * (cells.start - 2)) & (places < start + CELL * (cells.stop + 2))
    return bool(inside.any())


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
    better = merit[near.first] > merit[near.second]
    winners, losers = np.where(better, near.first, near.second), np.where(better, near.second, near.first)
    np.add.at(covered, losers, overlap * same)
    dropped, words = covered >= 0.7 * lengths, list(words)
    # The larger copy tells digits from letters better, so what it saw is kept either way.
    merged = same & dropped[losers] & (overlap > 0)
    for winner, loser in zip(winners[merged].tolist(), losers[merged].tolist(), strict=True):
        kept, other = words[winner], words[loser]
        words[winner] = kept._replace(
            cells=np.append(kept.cells, other.cells), digits=np.append(kept.digits, other.digits)
        )
    return [word for word, gone in zip(words, dropped.tolist(), strict=True) if not gone]
