"""Training the detector, on generated photos alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from digitry.engine import Batch, Callback, Conv, Dense, Layer, MaxPool, Muon, Network, ReLU, Residual
from digitry.reading.detector import Detector
from digitry.reading.detector_io import CELL, FOLD, OUTPUTS, WORD
from digitry.reading.reader import NumberReader
from digitry.reading.resolving import resolve
from digitry.synth.pages.photos import photos
from digitry.synth.pages.scribe import Scribe
from digitry.teaching.calibration import fit_doubts
from digitry.teaching.detector_lessons import WordLoss, batches
from digitry.teaching.recipe import Checkpoint, Recipe, fit, grown

BATCH, RATE, WEIGHT_DECAY = 6, 0.003, 0.03
TRIALS, TRIAL_SHAPE = 1200, (256, 384)
"""So many photos of this size are read with the shipped reader, to fit the detector's doubts."""
CHANNELS, DILATIONS = 32, (2, 4, 1, 3, 1)


def detector_network(rng: Generator) -> Network:
    """One convolution down to the cells, then six among them. A cell sees 52 pixels to each side."""
    layers: list[Layer] = [Conv(CHANNELS, 3), MaxPool(CELL // FOLD), ReLU(), Conv(CHANNELS, 3), ReLU()]
    quiet = [f"{len(layers) + block}.0.weights" for block in range(len(DILATIONS))]
    layers += [Residual([Conv(CHANNELS, 3, dilation=step), ReLU()]) for step in DILATIONS]
    layers += [Dense(2 * CHANNELS), ReLU(), Dense(OUTPUTS)]
    network = Network(layers, (None, None, FOLD * FOLD), rng=rng)
    tensors, last = network.tensors(), len(layers) - 1
    for name in (*quiet, f"{last}.weights"):
        tensors[name] *= 0.3
    tensors[f"{last}.biases"][WORD] = -2  # Few cells are on a word.
    return network


def train_detector(
    scribe: Scribe,
    samples: int,
    *,
    start: Detector | None = None,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> Detector:
    """Train a detector on `samples` photos of what `scribe` writes, from nothing or from `start`."""
    network = detector_network(np.random.default_rng(seed))
    notes = {"samples": samples, "seed": seed, "fonts": scribe.faces.names}
    if start:
        network, notes["from"] = grown(start.network, network, head=3), start.recipe

    def draw(rng: Generator) -> Iterator[Batch]:
        return batches(photos(scribe, rng, CELL), BATCH, rng)

    steps, rule = math.ceil(samples / BATCH), Muon(RATE, weight_decay=WEIGHT_DECAY)
    recipe = Recipe.endless(
        draw, steps, seed, threads, most_epochs=20, loss=WordLoss(), optimizer=rule, notes=notes
    )
    _, notes = fit(network, recipe, threads=threads, callbacks=callbacks, checkpoint=checkpoint)
    detector = Detector(network, notes)
    reader = resolve("numbers", NumberReader)
    pipeline = replace(reader.pipeline(threads=threads), load_detector=lambda: detector)
    trials = photos(scribe, np.random.default_rng([seed, 2]), CELL, views=8, shape=TRIAL_SHAPE)
    fit_doubts(detector, pipeline, trials, min(samples // 24, TRIALS) if notes["finished"] else 0)
    return detector
