"""Training the detector, on generated photos alone."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence

import numpy as np

from digitry.engine import (
    Batch,
    Callback,
    Conv,
    Dense,
    Layer,
    MaxPool,
    Muon,
    Network,
    ReLU,
    Residual,
    Trainer,
    Trapezoid,
)
from digitry.reading.detector import Detector
from digitry.reading.survey import CELL, FOLD, OUTPUTS, WORD
from digitry.synth.fonts.faces import FontSources
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.pages.photos import photos
from digitry.synth.pages.sheets import SheetMaker
from digitry.teaching.word_lessons import WordLoss, batches

PHOTOS, BATCH, STEPS_AN_EPOCH = 192_000, 6, 2_000
RATE, WEIGHT_DECAY = 0.004, 0.03
CHANNELS, DILATIONS = 32, (2, 4, 1)


def detector_network(rng: np.random.Generator) -> Network:
    """One convolution down to the cells, then four among them. A cell sees 36 pixels to each side."""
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
    *,
    fonts: FontSources = None,
    hand_fonts: FontSources = None,
    samples: int = PHOTOS,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> Detector:
    """Train a detector on `samples` photos. `hand_fonts` are the fonts to trace with a pen."""
    maker = SheetMaker(find_fonts(sources=fonts), find_fonts(sources=hand_fonts) if hand_fonts else ())
    steps = math.ceil(samples / BATCH)
    epochs = math.ceil(steps / STEPS_AN_EPOCH)

    def source(epoch: int) -> Iterator[Batch]:
        lessons = batches(photos(maker, np.random.default_rng([seed, 1, epoch]), CELL), BATCH)
        return itertools.islice(lessons, len(range(epoch, steps, epochs)))

    network = detector_network(np.random.default_rng(seed))
    schedule = Trapezoid(steps, warmup=min(0.05, 100 / steps), cooldown=0.7)
    optimizer = Muon(RATE, weight_decay=WEIGHT_DECAY)
    trainer = Trainer(network, WordLoss(), optimizer, schedule, threads=threads, seed=seed)
    history = trainer.fit(source, epochs, callbacks=callbacks, checkpoint=checkpoint)
    names = sorted({font.name for font in (*maker.fonts, *maker.hand_fonts)})
    return Detector(
        network, {"samples": samples, "seed": seed, "fonts": names, "finished": len(history) == epochs}
    )
