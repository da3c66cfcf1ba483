"""Training the layout network, on made-up boxes alone."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from digitry.engine import Batch, Callback, Conv, Dense, Layer, Loss, Muon, Network, ReLU, Residual
from digitry.reading.tables.layout import BY_ROW, CELL, CHANNELS, EM, OUTPUTS, LayoutModel, painted, raster
from digitry.synth.pages.layouts import layout
from digitry.synth.pages.layouts_sketch import Extent, Truth
from digitry.teaching.recipe import Checkpoint, Recipe, fit

PAGES, BATCH, SIDE = 64_000, 4, 64
"""`SIDE` is that of a training page, in cells."""
RATE, WEIGHT_DECAY = 0.003, 0.05
WIDTH = 32
DILATIONS = ((1, 1), (2, 2), (1, 4), (4, 1), (2, 9), (9, 2), (1, 18), (5, 5), (2, 3), (1, 1))
"""A row is judged from far along it, and a column from far down it."""
RIM, LEAST_GAP = 0.3, 0.4
"""In ems, how far a table reaches beyond its writing, and the least width that a gap is drawn with."""
TABLE, ROW_GAP, HEADING, ACROSS, COLUMN_GAP, DOWN = range(6)


def layout_network(rng: Generator) -> Network:
    layers: list[Layer] = [Dense(WIDTH), ReLU(), Conv(WIDTH, 3)]
    quiet = [f"{len(layers) + block}.2.weights" for block in range(len(DILATIONS))]
    layers += [Residual([Conv(WIDTH, 3, dilation=step), ReLU(), Dense(WIDTH)]) for step in DILATIONS]
    layers += [ReLU(), Dense(OUTPUTS)]
    network = Network(layers, (None, None, CHANNELS * CELL * CELL), rng=rng)
    for name in (*quiet, f"{len(layers) - 1}.weights"):
        network.tensors()[name] *= 0.2
    return network


def _gaps(extents: Sequence[Extent]) -> list[Extent]:
    pairs = [(end, start, (end + start) / 2) for (_, end), (start, _) in pairwise(extents)]
    return [(min(a, middle - LEAST_GAP / 2), max(b, middle + LEAST_GAP / 2)) for a, b, middle in pairs]


def targets(tables: Sequence[Truth], zoom: float, side: int) -> np.ndarray:
    """The network's ideal outputs. A gap runs on through merged cells, which have their own maps."""
    boxes: list[list[tuple[float, ...]]] = [[] for _ in range(OUTPUTS // CELL)]
    for table in tables:
        rows, columns = ([(a - RIM, b + RIM) for a, b in own] for own in (table.rows, table.columns))
        left, top, right, bottom = columns[0][0], rows[0][0], columns[-1][1], rows[-1][1]
        boxes[TABLE].append((left, top, right, bottom))
        boxes[ROW_GAP] += [(left - 1, a, right + 1, b) for a, b in _gaps(table.rows)]
        boxes[COLUMN_GAP] += [(a, top - 1, b, bottom + 1) for a, b in _gaps(table.columns)]
        if table.header_rows:
            boxes[HEADING].append((left - 1, top, right + 1, rows[table.header_rows - 1][1]))
        for first, last, start, end in table.merged:
            box = columns[start][0], rows[first][0], columns[end][1], rows[last][1]
            boxes[ACROSS] += [box] * (end > start)
            boxes[DOWN] += [box] * (last > first)
    maps = []
    for number, own in enumerate(boxes):
        scaled = np.array(own, float).reshape(-1, 4) * zoom * EM
        if number < BY_ROW:
            found = painted(scaled / (CELL, 1, CELL, 1), (side * CELL, side))
            maps.append(found.reshape(side, CELL, side).transpose(0, 2, 1))
        else:
            maps.append(painted(scaled / (1, CELL, 1, CELL), (side, side * CELL)).reshape(side, side, CELL))
    return np.concatenate(maps, axis=-1)


class MapLoss(Loss):
    """Cross-entropy of each map where it counts: gaps and headings in tables, and merges in gaps."""

    def targets(self, y: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
        return np.asarray(y, np.float32)

    def __call__(self, outputs: np.ndarray, targets: Any) -> tuple[np.ndarray, np.ndarray]:
        def mean(number: int) -> Any:
            return sum(targets[..., number * CELL + pixel] for pixel in range(CELL)) / np.float32(CELL)

        inside = mean(TABLE)
        weights = [np.ones_like(inside), 3 * inside, 0.5 * inside, 2 * inside * mean(COLUMN_GAP)]
        weights += [2 * inside, 2 * inside * mean(ROW_GAP)]
        weight = np.repeat(np.stack(weights, axis=-1) / np.float32(inside[0].size), CELL, axis=-1)
        logits = outputs.clip(-30, 30)
        odds = 1 + np.exp(-logits)
        losses = weight * (np.log(odds) + logits * (1 - targets))
        return losses.sum(axis=(1, 2, 3)), weight * (1 / odds - targets)


def batches(rng: Generator) -> Iterator[Batch]:
    while True:
        pages, ideals = [], []
        for _ in range(BATCH):
            zoom = float(np.exp(rng.normal(0, 0.1)))  # The size of a page's type is only estimated.
            words, rules, tables = layout(rng, *[SIDE * CELL / EM / zoom] * 2)
            pages.append(raster(words * (zoom, zoom, zoom, zoom, 1, 1), rules * zoom, (SIDE, SIDE)))
            ideals.append(targets(tables, zoom, SIDE))
        yield Batch(np.stack(pages), np.stack(ideals))


def train_layout(
    *,
    samples: int = PAGES,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> LayoutModel:
    """Train a layout network on `samples` made-up pages."""
    recipe = Recipe.endless(
        batches,
        math.ceil(samples / BATCH),
        seed,
        threads,
        loss=MapLoss(),
        optimizer=Muon(RATE, weight_decay=WEIGHT_DECAY),
        notes={"samples": samples, "seed": seed},
        cooldown=0.6,
    )
    network = layout_network(np.random.default_rng(seed))
    _, notes = fit(network, recipe, threads=threads, callbacks=callbacks, checkpoint=checkpoint)
    return LayoutModel(network, notes)
