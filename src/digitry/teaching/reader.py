"""Training a reader of numbers or of words on generated lines, and tuning one on a user's pictures."""

import logging
import math
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from digitry.checks import check_whole
from digitry.engine import Batch, Callback, Muon
from digitry.errors import DigitryError
from digitry.imaging.lines import PUNCTUATION, SIGNS, Levelling
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.language import Language
from digitry.reading.line_model import LineModel
from digitry.reading.reader import NumberReader, WordReader
from digitry.reading.resolving import ModelName, resolve
from digitry.store.datasets import Dataset, load_dataset
from digitry.synth.fonts.faces import Font, FontSources
from digitry.synth.fonts.vetting import check_alphabet, find_fonts
from digitry.synth.lines import Faces, LineMaker, NumberLines, WordLines
from digitry.synth.prose import LATIN, Prose
from digitry.synth.texts import marks_for
from digitry.teaching.calibration import calibrate, generated_accuracy
from digitry.teaching.evaluation import Evaluation
from digitry.teaching.line_lessons import LineLoss, batches
from digitry.teaching.line_network import carried_over, line_network
from digitry.teaching.real_lines import RealLine, check_labels, keep_aside, mixed, real_lines
from digitry.teaching.recipe import Checkpoint, Recipe, fit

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
LEVELLING = Levelling(floor=7.0)
"""With this floor a faint picture stays weaker than a clear one, which tells unlit segments from lit ones."""

Model = TypeVar("Model", bound=LineModel)


def train_numbers(
    *,
    alphabet: str | None = None,
    fonts: FontSources = None,
    samples: int | None = None,
    data: str | os.PathLike[str] | Dataset | None = None,
    from_model: ModelName | NumberReader | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> NumberReader:
    """Train a reader of `alphabet`, the signs `+-.,:/` and the marks of numbers on `samples` generated lines.

    `from_model` goes on from a reader, whose alphabet may differ. The labelled pictures of `data` are mixed
    in, but for some that are kept aside; `recipe["aside"]` says how many of those were read right before and
    after.
    """
    start = None if from_model is None else resolve(from_model, NumberReader)
    alphabet = check_alphabet((start.alphabet if start else DIGITS) if alphabet is None else alphabet)
    figures = "".join(character for character in alphabet if character not in SIGNS)
    if not figures:
        raise DigitryError(f"alphabet: needs some characters besides the signs {SIGNS}")
    layout = Layout(figures + SIGNS, marks_for(figures))
    samples, seed, rate = _settings(start, layout, samples, seed, learning_rate)
    rng, pictures, aside = np.random.default_rng(seed), None, None
    if data is not None:
        dataset = load_dataset(data, "train")
        check_labels(dataset, layout.alphabet)
        pictures, aside = keep_aside(dataset, rng)
    real = real_lines(pictures, start, threads) if pictures else []
    maker = NumberLines(layout.alphabet, Faces(_enough(find_fonts(figures, fonts), samples, rng)))
    before = _accuracy(start, aside, threads) if start and aside else None
    options: dict[str, Any] = {"threads": threads, "callbacks": callbacks, "checkpoint": checkpoint}
    reader = teach_reader(NumberReader, layout, maker, start, samples, rate, seed=seed, real=real, **options)
    if aside:
        _report(reader, aside, before, threads)
    return reader


def train_words(
    *,
    alphabet: str | None = None,
    fonts: FontSources = None,
    word_list: str | os.PathLike[str] | None = None,
    samples: int | None = None,
    from_model: ModelName | WordReader | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> WordReader:
    """Train a reader of printed words: the small and capital letters of `alphabet`, digits and punctuation.

    The words are those of the text file `word_list`, or else made up.
    """
    start = None if from_model is None else resolve(from_model, WordReader)
    alphabet = check_alphabet((start.alphabet if start else LATIN) if alphabet is None else alphabet)
    layout = word_layout(alphabet)
    samples, seed, rate = _settings(start, layout, samples, seed, learning_rate)
    faces = Faces(_enough(find_fonts(layout.alphabet, fonts), samples, np.random.default_rng(seed)))
    lists = [read_words(word_list)] if word_list else []
    maker = WordLines(Prose(layout.alphabet, lists), faces)
    language = start.language if start and start.layout == layout and not lists else Language.learn(lists)
    options: dict[str, Any] = {"threads": threads, "callbacks": callbacks, "checkpoint": checkpoint}
    return teach_reader(
        WordReader, layout, maker, start, samples, rate, seed=seed, language=language, **options
    )


def word_layout(alphabet: str) -> Layout:
    cased = (other for letter in alphabet for other in (letter.lower(), letter.upper()) if len(other) == 1)
    letters = "".join(own for own in dict.fromkeys([*alphabet, *cased]) if own not in DIGITS + PUNCTUATION)
    if not letters:
        raise DigitryError("alphabet: needs some letters; for digits alone, train a reader of numbers")
    return Layout(letters, DIGITS + PUNCTUATION, numeric=False)


def read_words(path: str | os.PathLike[str]) -> list[str]:
    try:
        return unicodedata.normalize("NFC", Path(path).read_text(encoding="utf-8-sig")).split()
    except (OSError, UnicodeError) as error:
        raise DigitryError(f"{path}: cannot be read as a word list in UTF-8: {error}") from error


def teach_reader(
    kind: type[Model],
    layout: Layout,
    maker: LineMaker,
    start: LineModel | None,
    samples: int,
    rate: float,
    *,
    seed: int = 0,
    real: Sequence[RealLine] = (),
    language: Language | None = None,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> Model:
    """Train a reader on `samples` of the maker's lines, with `real` ones among them, and calibrate it."""
    rng = np.random.default_rng(seed)
    network = carried_over(start.network, start.layout, layout, rng) if start else line_network(layout, rng)
    first = {name: tensor.copy() for name, tensor in network.tensors().items()}
    share = min(REAL_SHARE, MOST_VIEWS_OF_A_PICTURE * len(real) / samples)
    columns = min(COLUMNS, max(samples, 256))
    notes = {"samples": samples, "seed": seed, "learning_rate": rate, "fonts": maker.faces.names}
    notes |= {"pictures": len(real)} if real else {}
    notes |= {"from": start.recipe} if start else {}

    def draw(luck: Generator) -> Iterator[Batch]:
        return batches(mixed(maker.lines(luck, VIEWS), real, share, luck), layout, LEVELLING, columns)

    steps, rule = math.ceil(samples * maker.WIDTH / columns), Muon(rate, weight_decay=WEIGHT_DECAY)
    recipe = Recipe.endless(draw, steps, seed, threads, loss=LineLoss(layout), optimizer=rule, notes=notes)
    reader = kind(network, layout.alphabet, marks=layout.marks, language=language, levelling=LEVELLING)
    validate = generated_accuracy(reader, maker, min(200, samples // 40 + 10), threads)
    reader.history, reader.recipe = fit(
        network, recipe, validate=validate, threads=threads, callbacks=callbacks, checkpoint=checkpoint
    )
    if real and start and start.layout == layout:
        for name, tensor in network.tensors().items():
            tensor += KEPT * (first[name] - tensor)
    calibrate(reader, maker, min(samples // 40 + 20, 10_000 if reader.recipe["finished"] else 500), threads)
    return reader


def _settings(
    start: LineModel | None, layout: Layout, samples: int | None, seed: int, rate: float | None
) -> tuple[int, int, float]:
    """The samples, the seed and the learning rate. A new alphabet needs larger steps than tuning."""
    usual_samples = TUNING_SAMPLES if start else SAMPLES
    usual_rate = TUNING_RATE if start and start.layout == layout else RATE
    return (
        check_whole("samples", usual_samples if samples is None else samples, 1, 10**10),
        check_whole("seed", seed, 0, 2**63 - 1),
        Muon(usual_rate if rate is None else rate).learning_rate,
    )


def _enough(fonts: list[Font], samples: int, rng: Generator) -> list[Font]:
    """Drawing a font's glyphs costs as much as a few hundred lines, so a short run takes only some fonts."""
    return [fonts[place] for place in sorted(rng.permutation(len(fonts))[: 10 + samples // LINES_A_FONT])]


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
