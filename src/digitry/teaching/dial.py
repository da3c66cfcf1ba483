"""Training the dial reader, on drawn dials alone."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator

from digitry.engine import (
    Batch,
    Callback,
    Conv,
    CrossEntropy,
    Dense,
    Flatten,
    Layer,
    MaxPool,
    Muon,
    Network,
    ReLU,
)
from digitry.reading.dial import ANGLES, SIZE, TOLERANCE, VIEWS, DialReader, angles_in_view, levelled, view
from digitry.synth.dials.pictures import dial_pictures
from digitry.teaching.recipe import Checkpoint, Recipe, fit

SAMPLES, BATCH = 800_000, 64
RATE, WEIGHT_DECAY = 0.003, 0.05
SPREAD = 0.12
"""Of the bell round the true value that the network learns to give, on the scale of 0 to 10."""
DRAWN_TOGETHER, VIEWS_A_DIAL = 1024, 2
"""Drawing a dial takes longer than learning from it, so each is shown in more than one view."""
CALIBRATION_SAMPLES = 6000


def dial_network(rng: Generator) -> Network:
    layers: list[Layer] = [
        layer for channels in (16, 32, 48) for layer in (Conv(channels, 3), MaxPool(), ReLU())
    ]
    layers += [Conv(48, 3), ReLU(), Conv(48, 3, padding="valid"), ReLU()]
    layers += [Flatten(), Dense(96), ReLU(), Dense(ANGLES)]
    return Network(layers, (SIZE, SIZE, 3), rng=rng)


def apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distance between values round a dial of 0 to 10."""
    return abs((first - second + 5) % 10 - 5)


def _drawn(rng: Generator, count: int) -> tuple[Sequence[np.ndarray], np.ndarray]:
    pictures, values = zip(*islice(dial_pictures(rng, SIZE), count), strict=True)
    return pictures, np.array(values, float)  # No needle becomes NaN.


def batches(rng: Generator) -> Iterator[Batch]:
    """Where there is no needle, every angle is as likely as any other."""
    while True:
        pictures, values = _drawn(rng, DRAWN_TOGETHER)
        pixels = np.stack([levelled(picture) for picture in pictures])
        bells = np.exp(-0.5 * (apart(np.arange(ANGLES) * 10 / ANGLES, values[:, None]) / SPREAD) ** 2)
        bells = np.nan_to_num(bells, nan=1).astype(np.float32)
        bells /= bells.sum(1, keepdims=True)
        for number in rng.permutation(len(VIEWS))[:VIEWS_A_DIAL]:
            order = np.argsort(angles_in_view(*VIEWS[number]))
            for chosen in rng.permutation(len(pixels)).reshape(-1, BATCH):
                yield Batch(
                    np.ascontiguousarray(view(pixels[chosen], *VIEWS[number])), bells[chosen][:, order]
                )


def calibrate(reader: DialReader, rng: Generator, samples: int) -> None:
    """Fit the confidence to how often readings of fresh dials are within `TOLERANCE`."""
    from sklearn.linear_model import LogisticRegression

    pictures, truths = _drawn(rng, samples)
    parts = [reader.evidence(pictures[start : start + BATCH]) for start in range(0, samples, BATCH)]
    values, features = map(np.concatenate, zip(*parts, strict=True))
    curve = LogisticRegression(C=10, max_iter=1000).fit(features, apart(values, truths) <= TOLERANCE)
    reader.calibration = np.append(curve.coef_, curve.intercept_)


def train_dial(
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> DialReader:
    """Train a dial reader on `samples` views of drawn dials."""
    network = dial_network(np.random.default_rng(seed))
    recipe = Recipe.endless(
        batches,
        max(samples // BATCH, 1),
        seed,
        threads,
        loss=CrossEntropy(),
        optimizer=Muon(RATE, weight_decay=WEIGHT_DECAY),
        notes={"samples": samples, "seed": seed},
    )
    _, notes = fit(network, recipe, threads=threads, callbacks=callbacks, checkpoint=checkpoint)
    reader = DialReader(network, (), notes)
    calibrate(reader, np.random.default_rng([seed, 2]), min(samples, CALIBRATION_SAMPLES))
    return reader
