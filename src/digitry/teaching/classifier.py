"""Training a glyph classifier by gradient descent, and calibrating it."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from digitry.engine import Batch, Callback, Dense, Network, Softmax
from digitry.errors import DigitryError
from digitry.reading.classifier import Classifier
from digitry.teaching.glyph_lessons import Lessons, Samples
from digitry.teaching.glyph_network import LOSSES, Method
from digitry.teaching.recipe import Recipe, fit

# A sure answer to a scribble is worse than a doubt about a glyph, so "not a glyph" gets these extra odds.
_JUNK_ODDS = 8
# The weights depend on how a step is shared out. While a light network learns, most cores draw. So its steps
# always have these few shares, and any number of cores gives the same model. Four cost two cores 15%.
_LIGHT_NETWORK, _SHARES = 15_000_000, 2


def teach(
    lessons: Lessons,
    method: Method,
    *,
    start: Classifier | Network | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> Classifier:
    """Train one network by gradient descent, and calibrate it. The same `lessons` can serve many runs.

    `start` is a classifier to go on from, or an untrained network of your own design, with one raw score
    for each of `lessons.outputs`. It is left as it was. `seed` is for the weights, by default the lessons'.
    """
    seed = lessons.seed if seed is None else seed
    rng, tuning = np.random.default_rng(seed), isinstance(start, Classifier)
    if isinstance(start, Classifier):
        scorer = _adapted(start, lessons, rng)
        if lessons.junk:  # it is added again at the end
            _shift_last_score(scorer, -start.recipe.get("junk_shift", 0))
    else:
        scorer = start or method.network(lessons.outputs, rng)
    # Every loss compares probabilities, but a classifier holds the scores from before the softmax.
    network = _copy(scorer, Network([*scorer.layers, Softmax()], scorer.input_shape, rng=rng))

    epochs = lessons.epochs if epochs is None else epochs
    rounds, rule = epochs * lessons.rounds, method.rule(tuning)
    sizes = [size for number in range(lessons.rounds) for size in lessons.sizes(number)]
    steps = epochs * sum(math.ceil(size / method.batch_size) for size in sizes)
    settings = asdict(replace(method, learning_rate=float(rule.learning_rate)))
    if start is not None:  # the network's own description says what it is
        settings = {
            name: settings[name] for name in settings.keys() - {"net", "hidden", "activation", "bias"}
        }
    recipe = lessons.recipe() | settings | {"epochs": epochs, "weights_seed": seed}
    if isinstance(start, Classifier):
        recipe["from"] = start.recipe

    light = lessons.keeps_drawing(epochs) and network.cost().multiplications < _LIGHT_NETWORK

    def validate() -> dict[str, float]:
        if lessons.validation is None:
            return {}
        x, y = lessons.validation
        return {"accuracy": float(np.mean(network.predict(x[..., None], threads).argmax(axis=1) == y))}

    with ExitStack() as stack:
        coming: Iterator[Samples] | None = None

        def batches(number: int) -> Iterator[Batch]:
            nonlocal coming  # A run that goes on from a checkpoint begins with a later round.
            coming = coming or stack.enter_context(closing(lessons.drawn(range(number, rounds), threads)))
            for x, y in lessons.parts(number, next(coming)):
                yield Batch(x[..., None], y[:, None] == np.arange(lessons.outputs), size=method.batch_size)

        notes = recipe | {"classes": lessons.classes}
        plan = Recipe(batches, rounds, steps, LOSSES[method.loss], rule, notes, drawn=False)
        plan = replace(plan, shares=_SHARES if light else None)
        history, notes = fit(
            network, plan, validate=validate, threads=threads, callbacks=callbacks, checkpoint=checkpoint
        )
    scorer = _copy(network, Network(scorer.layers, scorer.input_shape, rng=rng))
    temperature = start.temperature if isinstance(start, Classifier) else 1.0
    if lessons.calibration is not None:
        x, y = lessons.calibration
        temperature = fit_temperature(scorer.predict(x[..., None], 1 if light else threads), y)
    recipe["finished"] = notes["finished"]
    if lessons.junk:
        recipe["junk_shift"] = temperature * math.log(_JUNK_ODDS)
        _shift_last_score(scorer, recipe["junk_shift"])
    classifier = Classifier(scorer, lessons.classes, temperature=temperature, recipe=recipe)
    classifier.history = history
    return classifier


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The divisor of the scores under which the true labels are likeliest (Guo et al., 2017).

    As in Platt's method, the labels are not quite trusted, so a few right answers breed no certainty.
    """
    doubt = 1 / (len(labels) + 2)

    def surprise(logarithm: float) -> float:
        logs = log_softmax(scores / np.exp(logarithm), axis=1)
        return -float((1 - doubt) * logs[np.arange(len(labels)), labels].mean() + doubt * logs.mean())

    return float(np.exp(minimize_scalar(surprise, bounds=(-3, 3), method="bounded").x))


def _shift_last_score(network: Network, shift: float) -> None:
    if (biases := network.tensors().get(f"{len(network.layers) - 1}.biases")) is not None:
        biases[-1] += shift


def _copy(source: Network, target: Network) -> Network:
    for name, tensor in source.tensors().items():
        target.tensors()[name][...] = tensor
    return target


def _adapted(model: Classifier, lessons: Lessons, rng: np.random.Generator) -> Network:
    """The model's network with an output for each class of the lessons; those it has are carried over."""
    old = model.network
    if not isinstance(old, Network) or not isinstance(old.layers[-1], Dense):
        raise DigitryError("from_model: only a cnn or an mlp can be trained further")
    # None stands for "not a glyph", the output after the classes.
    places = {name: place for place, name in enumerate([*model.alphabet, None][: old.layers[-1].units])}
    return old.with_outputs(
        [places.get(name) for name in [*lessons.classes, None][: lessons.outputs]], rng=rng
    )
