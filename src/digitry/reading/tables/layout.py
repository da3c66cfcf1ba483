"""The layout network: the boxes of a page's words and its rules in, maps of its tables out.

It never sees the page. Boxes look alike whether they come from a PDF, a scan or handwriting, so it learns
from made-up ones.
"""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from digitry.engine import Network
from digitry.errors import DigitryError
from digitry.reading.storing import store, stored_network
from digitry.store.model_file import StoredModel, model_path, read_model

SHIPPED_PATH = model_path("numbers").with_name("layout.safetensors")
PREPROCESSING = "boxes-1"
EM, CELL = 4.5, 4
"""Pixels of the raster to the size of the type, and to the side of one of the network's cells."""
CHANNELS = 5
"""Words, words with digits, capitals, level rules and upright rules."""
CAPITAL, RULE = 0.45, 0.25
"""In ems, how wide a capital and a rule are drawn."""
BY_ROW, BY_COLUMN = 4, 2
"""How many maps have a value for each of a cell's rows of pixels, and how many for each of its columns."""
OUTPUTS = CELL * (BY_ROW + BY_COLUMN)
STEP, TILE, RIM = 32, 224, 32
"""In cells. The engine plans for each shape, so sides are multiples of the first. Tiles overlap by a rim."""


class Maps(NamedTuple):
    """Probabilities. The first four have the shape (pixels, cells), and the last two (cells, pixels)."""

    table: np.ndarray
    row_gap: np.ndarray
    heading: np.ndarray
    merged_across: np.ndarray
    column_gap: np.ndarray
    merged_down: np.ndarray

    @classmethod
    def of(cls, chances: np.ndarray) -> "Maps":
        """From the `OUTPUTS` of each cell."""
        rows, columns, _ = chances.shape
        own = chances.reshape(rows, columns, -1, CELL)
        by_row = own[:, :, :BY_ROW].transpose(2, 0, 3, 1).reshape(BY_ROW, rows * CELL, columns)
        by_column = own[:, :, BY_ROW:].transpose(2, 0, 1, 3).reshape(BY_COLUMN, rows, columns * CELL)
        return cls(*by_row, *by_column)


def painted(boxes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How much of each pixel the boxes cover: the integral of a step at each of their corners."""
    height, width = shape
    x, y = boxes[:, [0, 2]].clip(0, width), boxes[:, [1, 3]].clip(0, height)

    def steps(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        whole, part = np.divmod(np.maximum.accumulate(edges, axis=1), 1)
        return np.hstack([whole, whole + 1]).astype(int), np.hstack([1 - part, part]) * (1, -1, 1, -1)

    (columns, across), (rows, down) = steps(x), steps(y)
    corners = np.zeros((height + 2, width + 2), np.float32)
    places = rows[:, :, None] * (width + 2) + columns[:, None]
    np.add.at(
        corners.ravel(), places.ravel(), (down[:, :, None] * across[:, None]).ravel().astype(np.float32)
    )
    return cv2.integral(corners, sdepth=cv2.CV_32F)[1:-2, 1:-2].clip(0, 1)


def raster(words: np.ndarray, rules: np.ndarray, cells: tuple[int, int]) -> np.ndarray:
    """The network's input, with each cell's pixels as its channels.

    `words` has the columns left, top, right, bottom, digits and capital, and `rules` the first four, in ems.
    """
    boxes, capitals = words[:, :4], words[words[:, 5] > 0.5, :4]
    capitals[:, 2] = capitals[:, 0] + CAPITAL
    level = rules[:, 2] - rules[:, 0] >= rules[:, 3] - rules[:, 1]
    thick = np.array([-RULE, -RULE, RULE, RULE]) / 2
    layers = boxes, boxes[words[:, 4] > 0.5], capitals, rules[level] + thick, rules[~level] + thick
    folded = np.zeros((*cells, CHANNELS, CELL), f"V{4 * CELL}")  # A cell's row of pixels is moved as one.
    for channel, layer in enumerate(layers):
        if len(layer):
            pixels = painted(layer * EM, (cells[0] * CELL, cells[1] * CELL)).view(folded.dtype)
            folded[:, :, channel] = pixels.reshape(cells[0], CELL, cells[1]).transpose(0, 2, 1)
    return folded.view(np.float32).reshape(*cells, -1)


def _tiles(count: int) -> Iterator[tuple[int, int, slice]]:
    """Along one axis: each tile's start and size, and the part of it that is kept."""
    done = 0
    while done < count:
        start = max(done - RIM, 0)
        size = min(-((start - count) // STEP) * STEP, TILE)
        end = count if start + size >= count else start + size - RIM
        yield start, size, slice(done - start, end - start)
        done = end


class LayoutModel:
    """Says where tables, their headings, their merged cells and the gaps of their rows and columns are."""

    def __init__(self, network: Network, recipe: Mapping[str, Any] | None = None) -> None:
        if network.cost((STEP, STEP, CHANNELS * CELL * CELL)).output_shape != (STEP, STEP, OUTPUTS):
            raise DigitryError(f"the network does not give {OUTPUTS} outputs a cell")
        self.network, self.recipe = network, dict(recipe or {})

    def maps(self, words: np.ndarray, rules: np.ndarray, width: float, height: float) -> Maps:
        """For a page of this size in ems, with `words` and `rules` as `raster` takes them."""
        rows, columns = (int(side * EM / CELL) + 1 for side in (height, width))
        bands = []
        for top, tall, down in _tiles(rows):
            band = []
            for left, wide, across in _tiles(columns):
                corner = np.array([left, top, left, top]) * CELL / EM
                reach = tall * CELL / EM
                near = words[(words[:, 3] > corner[1]) & (words[:, 1] < corner[1] + reach)]
                tile = raster(near - (*corner, 0, 0), rules - corner, (tall, wide))
                band.append(self.network.predict(tile[None], threads=1)[0, down, across])
            bands.append(np.concatenate(band, axis=1))
        return Maps.of(1 / (1 + np.exp(-np.concatenate(bands).clip(-30, 30))))

    def save(self, path: str | os.PathLike[str]) -> None:
        store(path, "layout", self.network, PREPROCESSING, recipe=self.recipe)

    @classmethod
    def restore(cls, stored: StoredModel) -> "LayoutModel":
        return cls(stored_network(stored, PREPROCESSING), stored.metadata["recipe"])


@cache
def shipped_layout() -> LayoutModel:
    return LayoutModel.restore(read_model(SHIPPED_PATH))
