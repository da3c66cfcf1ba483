"""Training a number reader on generated lines, and tuning one on a user's pictures."""

import itertools
import json
import logging
import math
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from digitry.engine import Batch, Callback, Muon, Trainer, Trapezoid
from digitry.errors import DigitryError
from digitry.imaging.lines import SIGNS, Levelling
from digitry.reading.decoder import settle_wheels
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.models import ModelName, resolve
from digitry.reading.reader import NumberReader
from digitry.reading.voting import Calibration, logit
from digitry.store.datasets import Dataset, load_dataset
from digitry.synth.fonts.faces import Font, FontSources
from digitry.synth.fonts.vetting import check_alphabet, find_fonts
from digitry.synth.glyphs import check_whole
from digitry.synth.lines import Line, LineMaker
from digitry.teaching.evaluation import Evaluation
from digitry.teaching.line_lessons import USUAL_WIDTH, LineLoss, batches
from digitry.teaching.line_network import carried_over, line_network
from digitry.teaching.prefetch import drawn_ahead, learning_threads
from digitry.teaching.real_lines import check_labels, keep_aside, mixed, real_lines

logger = logging.getLogger("digitry")

SAMPLES, TUNING_SAMPLES = 250_000, 50_000
RATE, TUNING_RATE = 0.0025, 0.0005
WEIGHT_DECAY = 0.06
COLUMNS = 5120
"""Of all the views of a batch together."""
VIEWS = 3
"""How often each drawing is photographed."""
LINES_A_FONT = 1500
REAL_SHARE = 0.6
KEPT = 0.25
"""After tuning on pictures, each weight goes this far back to where it began (Wortsman et al., 2022)."""
MOST_VIEWS_OF_A_PICTURE = 150
STEPS_AN_EPOCH, MOST_EPOCHS = 80, 100
BATCHES_AHEAD = 16


def train_numbers(
    *,
    alphabet: str | None = None,
    fonts: FontSources = None,
    hand_fonts: FontSources = None,
    samples: int | None = None,
    data: str | os.PathLike[str] | Dataset | None = None,
    from_model: ModelName | NumberReader | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> NumberReader:
    """Train a reader of `alphabet` and the signs `+-.,:/` on `samples` generated lines.

    `hand_fonts` are the fonts to trace with a pen, by default all of `fonts`. `from_model` goes on from a
    reader, whose alphabet may differ. The labelled pictures of `data` are mixed in, but for some that are
    kept aside; `recipe["aside"]` says how many of those were read right before and after.
    """
    start = None if from_model is None else resolve(from_model, NumberReader)
    alphabet = check_alphabet((start.alphabet if start else DIGITS) if alphabet is None else alphabet)
    figures = "".join(character for character in alphabet if character not in SIGNS)
    if not figures:
        raise DigitryError(f"alphabet: needs some characters besides the signs {SIGNS}")
    usual_samples, usual_rate = (TUNING_SAMPLES, TUNING_RATE) if start else (SAMPLES, RATE)
    if start and figures + SIGNS != start.alphabet:
        usual_rate = RATE
    samples = check_whole("samples", usual_samples if samples is None else samples, 1, 10**10)
    seed = check_whole("seed", seed, 0, 2**63 - 1)
    optimizer = Muon(usual_rate if learning_rate is None else learning_rate, weight_decay=WEIGHT_DECAY)
    layout, rng = Layout(figures + SIGNS), np.random.default_rng(seed)

    pictures = aside = None
    if data is not None:
        dataset = load_dataset(data, "train")
        check_labels(dataset, layout.alphabet)
        pictures, aside = keep_aside(dataset, rng)
    real = real_lines(pictures, start, threads) if pictures else []
    share = min(REAL_SHARE, MOST_VIEWS_OF_A_PICTURE * len(real) / samples)
    printed = _enough(find_fonts(figures, fonts), samples, rng)
    written = _enough(find_fonts(figures, hand_fonts), samples, rng) if hand_fonts else []
    maker = LineMaker(layout.alphabet, printed, written)
    recipe = describe_lessons(maker, samples, seed, optimizer.learning_rate)
    recipe |= {"pictures": len(real)} if real else {}
    recipe |= {"from": start.recipe} if start else {}

    network = carried_over(start, layout, rng) if start else line_network(layout, rng)
    levelling = start.levelling if start else Levelling()
    reader = NumberReader(network, layout.alphabet, levelling=levelling, recipe=recipe)
    before = _accuracy(start, aside, threads) if start and aside else None

    columns = min(COLUMNS, max(samples, 256))
    steps = math.ceil(samples * USUAL_WIDTH / columns)
    epochs = min(math.ceil(steps / STEPS_AN_EPOCH), MOST_EPOCHS)

    def source(epoch: int) -> Iterator[Batch]:
        luck = np.random.default_rng([seed, 1, epoch])
        lines = mixed(maker.lines(luck, VIEWS), real, share, luck)
        own = itertools.islice(batches(lines, layout, levelling, columns), len(range(epoch, steps, epochs)))
        return drawn_ahead(own, BATCHES_AHEAD, threads)

    # The trainer refuses a checkpoint with another seed, so this one stands for the whole recipe.
    identity = zlib.crc32(json.dumps([recipe, layout.alphabet, [line.text for line in real]]).encode())
    schedule = Trapezoid(steps, warmup=min(0.05, 100 / steps), cooldown=0.55)
    trainer = Trainer(
        network, LineLoss(layout), optimizer, schedule, threads=learning_threads(threads), seed=identity
    )
    checks = _supply(maker, [seed, 2], min(200, samples // 40 + 10))
    reader.history = trainer.fit(
        source,
        epochs,
        validate=lambda: {"accuracy": float(np.mean(_trial(reader, checks, threads)[1]))},
        callbacks=callbacks,
        checkpoint=checkpoint,
    )
    if real and start and start.alphabet == layout.alphabet:
        for name, tensor in network.tensors().items():
            tensor += KEPT * (start.network.tensors()[name] - tensor)
    reader.recipe["finished"] = len(reader.history) == epochs
    calibrate(reader, maker, min(samples // 40 + 20, 10_000 if reader.recipe["finished"] else 500), threads)
    if aside:
        _report(reader, aside, before, threads)
    return reader


def _enough(fonts: list[Font], samples: int, rng: np.random.Generator) -> list[Font]:
    """Drawing a font's glyphs costs as much as a few hundred lines, so a short run takes only some fonts."""
    return [fonts[place] for place in sorted(rng.permutation(len(fonts))[: 10 + samples // LINES_A_FONT])]


def describe_lessons(maker: LineMaker, samples: int, seed: int, learning_rate: float) -> dict[str, Any]:
    """The recipe that a model stores."""
    names = sorted({font.name for font in (*maker.fonts, *maker.hand_fonts)})
    return {"samples": samples, "seed": seed, "learning_rate": learning_rate, "fonts": names}


def calibrate(reader: NumberReader, maker: LineMaker, count: int, threads: int | None = None) -> None:
    """Fit the reader's confidence to how often it is right on `count` new generated pictures.

    As in Platt's method, the outcomes are not quite trusted, so that a few do not breed certainty.
    """
    reader.calibration = Calibration()
    chances, right = _trial(reader, _supply(maker, [reader.recipe.get("seed", 0), 3], count), threads)
    odds, right = np.array([logit(chance) for chance in chances[chances > 0]]), right[chances > 0]
    ideal = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def surprise(line: np.ndarray) -> float:
        scores = line[0] * odds + line[1]
        return -float(np.sum(ideal * log_expit(scores) + (1 - ideal) * log_expit(-scores)))

    slope, shift = minimize(surprise, [1.0, 0.0], bounds=[(0.2, 3), (-8, 3)]).x
    reader.calibration = Calibration(round(float(slope), 3), round(float(shift), 3))


def _supply(maker: LineMaker, seed: list[int], count: int) -> list[Line]:
    return list(itertools.islice(maker.lines(np.random.default_rng(seed), views=1), count))


def _trial(reader: NumberReader, lines: list[Line], threads: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each line's reading, and whether it is right."""
    readings = reader.read_many([line.view for line in lines], threads=threads)
    right = []
    for line, reading in zip(lines, readings, strict=True):
        rolls = np.array([[mark.roll] * 10 for mark in line.marks])
        right.append(reading.text == settle_wheels(line.text, range(len(rolls)), rolls))
    return np.array([reading.confidence for reading in readings]), np.array(right)


def _accuracy(reader: NumberReader, data: Dataset, threads: int | None) -> float:
    texts = [reading.text for reading in reader.read_many(data.pictures(), threads=threads)]
    return Evaluation(data, texts, np.zeros(len(data)), np.zeros(len(data), bool), lines=True).accuracy


def _report(reader: NumberReader, aside: Dataset, before: float | None, threads: int | None) -> None:
    after = _accuracy(reader, aside, threads)
    reader.recipe["aside"] = {"pictures": len(aside), "before": before, "after": after}
    earlier = "" if before is None else f"{before:.1%} before, "
    logger.info("Accuracy on the %d pictures kept aside: %s%s after.", len(aside), earlier, f"{after:.1%}")
    if before is not None and after < before:
        logger.warning("Tuning did not help on those. Check the labels, or add pictures.")
