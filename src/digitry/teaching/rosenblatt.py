"""Rosenblatt's perceptron as a glyph classifier: what `digitry train --net rosenblatt` builds."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from digitry.engine.loop import Callback, History
from digitry.errors import DigitryError
from digitry.nets import Distortions, RosenblattClassifier
from digitry.nets._shared.scorer import PerceptronScorer
from digitry.reading.classifier import Classifier
from digitry.synth.glyphs import GlyphSampler
from digitry.teaching.classifier import fit_temperature
from digitry.teaching.glyph_lessons import JUNK, Lessons, set_aside

A_UNITS = 128_000
EPOCHS = 12
# Normalised glyphs are centred and sized already, so they are moved less than raw pictures would be.
DISTORTIONS = Distortions(shift=0.03, turn=0.1, slant=0.15, stretch=0.08, elastic=0.02)


def teach_rosenblatt(lessons: Lessons, **options: Any) -> Classifier:
    """Train Rosenblatt's perceptron on the same lessons; `options` are those of `train_rosenblatt`."""
    options = {"seed": lessons.seed, "recipe": lessons.recipe(), **options}
    x, y = lessons.arrays(options.get("threads"))
    return train_rosenblatt(x, y, lessons.classes, **options)


def train_rosenblatt(
    X: NDArray[np.float32],
    y: NDArray[np.int64],
    alphabet: Sequence[str],
    *,
    hidden: Sequence[int] | None = None,
    seed: int = 0,
    epochs: int | None = None,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    recipe: Mapping[str, Any] | None = None,
) -> Classifier:
    """Train on normalised glyphs and their class numbers. `hidden` gives the A-units of each A-layer."""
    layers = [A_UNITS] if hidden is None else np.atleast_1d(hidden).tolist()
    if not layers:
        raise DigitryError("hidden: Rosenblatt's perceptron needs at least one A-layer")
    if len(np.unique(y)) < len(alphabet):
        raise DigitryError("some classes have no sample; ask for more samples")
    recipe, epochs = dict(recipe or {}), epochs or EPOCHS
    rng = np.random.default_rng(seed)
    if not recipe.get("plain"):  # One more R-unit, for "not a glyph".
        # A small set gets a larger share, so that it meets each kind of junk.
        count = max(int(JUNK * len(y)), min(len(y) // 5, 200), 20)
        junk = GlyphSampler("", []).draw(count, rng, junk=1)[0]
        X, y = np.concatenate([X, junk]), np.concatenate([y, np.full(len(junk), len(alphabet))])
    held = _held_out(y, rng)
    checked = held if held.any() else ~held

    def validate(history: History) -> None:
        history.records[-1]["accuracy"] = perceptron.score(X[checked], y[checked])

    perceptron = RosenblattClassifier.for_pictures(
        X.shape[1:],
        tuple(layers),
        distortions=None if recipe.get("plain") else DISTORTIONS,
        max_iter=epochs,
        callbacks=[validate, *callbacks],
        threads=threads,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "interrupted")  # The history says so.
        perceptron.fit(X[~held], y[~held])
    # The sums run into thousands. This scale makes a typical winner's lead worth a few nats.
    sums = perceptron.class_sums(X[checked])
    scale = 4 / max(float(np.ptp(sums, axis=1).mean()), 1)
    temperature = fit_temperature(sums * scale, y[checked])
    recipe |= {"net": "rosenblatt", "hidden": layers, "epochs": epochs}
    recipe["finished"] = not perceptron.history_.interrupted
    classifier = Classifier(
        PerceptronScorer(perceptron, scale), alphabet, temperature=temperature, recipe=recipe
    )
    classifier.history, perceptron.history_ = perceptron.history_, History()
    return classifier


def _held_out(y: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.bool_]:
    """A twentieth of each class, to calibrate on, if the smallest class can spare that."""
    held = np.zeros(len(y), bool)
    if np.bincount(y).min() >= 20:
        held[set_aside(y, 20, rng)] = True
    return held
