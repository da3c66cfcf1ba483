"""`digitry.train`: from fonts, real samples or both, to a classifier or a number reader."""

import inspect
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from digitry.engine import Batch, Callback, Dense, Network, Softmax
from digitry.errors import DigitryError
from digitry.reading.classifier import Classifier
from digitry.reading.models import ModelName, resolve
from digitry.synth.fonts.faces import FontSources
from digitry.synth.glyphs import check_whole
from digitry.teaching.lessons import DataSource, Lessons
from digitry.teaching.method import LOSSES, NETS, Method, check_choice
from digitry.teaching.recipe import Recipe, fit

_ROSENBLATT_SAMPLES = 60_000
# A sure answer to a scribble is worse than a doubt about a glyph, so "not a glyph" gets these extra odds.
_JUNK_ODDS = 8


def train(
    *,
    alphabet: str | None = None,
    fonts: FontSources = None,
    plain: bool = False,
    samples: int | None = None,
    data: DataSource | None = None,
    from_model: Any = None,
    net: str = "cnn",
    numbers: bool = False,
    words: bool = False,
    word_list: str | os.PathLike[str] | None = None,
    hidden: Sequence[int] | None = None,
    activation: str | None = None,
    loss: str | None = None,
    optimizer: str | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    bias: bool = True,
    seed: int = 0,
    epochs: int | None = None,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> Any:
    """Train a `Classifier` of glyphs, with `numbers` a `NumberReader`, or with `words` a `WordReader`.

    With no arguments, a small CNN learns the digits from this machine's fonts in about a minute. The
    model's `history` holds the curves.

    What from: `samples` pictures of `alphabet` are generated from `fonts` (files or folders), undistorted if
    `plain`. `data` names real samples; they are used alone unless one of those three is given too.
    `from_model` is a model, its file, or `"digits"`, `"numbers"` or `"words"`, to go on from. A word reader
    learns from the words of the text file `word_list`, or else from made-up ones.

    How: `net` is `cnn`, `mlp` or `rosenblatt`, and `hidden` the sizes of its hidden layers. `activation` is
    `relu`, `logistic`, `tanh` or `step`; `loss` is `cross-entropy`, `mse`, `root-mse` or `arctan`;
    `optimizer` is `muon`, `adamw` or `sgd`. The same `seed` and `threads` give the same model.

    Each of `callbacks` gets the `History` after every round, and may return True to stop. Ctrl-C returns
    the model as far as it has come, with `history.interrupted` set. A run that is given the `checkpoint`
    file of an unfinished one goes on from there.
    """
    arguments = dict(locals())
    defaults = inspect.signature(train).parameters
    given = {name: value for name, value in arguments.items() if _differs(value, defaults[name].default)}
    check_choice("net", net, NETS)
    for name, most in (("epochs", 100_000), ("threads", 1024)):
        if name in given:
            check_whole(name, given[name], 1, most)
    start = None if from_model is None else _starting_point(from_model)
    if numbers or words or word_list or (start is not None and not isinstance(start, Classifier)):
        return _train_reader(given, start)

    sources = {
        name: arguments[name] for name in ("alphabet", "fonts", "plain", "samples", "data", "seed", "threads")
    }
    if net == "rosenblatt":
        _refuse(
            given, {*sources, "net", "hidden", "epochs", "threads", "callbacks"}, "Rosenblatt's perceptron"
        )
        if samples is None and (data is None or alphabet is not None or fonts is not None):
            sources["samples"] = _ROSENBLATT_SAMPLES
        lessons = Lessons.gather(**sources)
        return teach_rosenblatt(lessons, hidden=hidden, epochs=epochs, threads=threads, callbacks=callbacks)
    if start is not None:
        _refuse(
            given, given.keys() - {"net", "hidden", "activation", "bias"}, "a model that is built already"
        )
    method = Method(**{name: value for name, value in given.items() if name in Method.__annotations__})
    lessons = Lessons.gather(**sources, known=start.alphabet if start else ())
    return teach(
        lessons,
        method,
        start=start,
        epochs=epochs,
        threads=threads,
        callbacks=callbacks,
        checkpoint=checkpoint,
    )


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

    def validate() -> dict[str, float]:
        if lessons.validation is None:
            return {}
        x, y = lessons.validation
        return {"accuracy": float(np.mean(network.predict(x[..., None], threads).argmax(axis=1) == y))}

    with lessons.serve(rounds, threads) as server:

        def batches(number: int) -> Iterator[Batch]:
            for x, y in server.round(number):
                yield Batch(x[..., None], y[:, None] == np.arange(lessons.outputs), size=method.batch_size)

        notes = recipe | {"classes": lessons.classes}
        plan = Recipe(batches, rounds, steps, LOSSES[method.loss], rule, notes, drawn=bool(lessons.sampler))
        history, notes = fit(
            network, plan, validate=validate, threads=threads, callbacks=callbacks, checkpoint=checkpoint
        )
    scorer = _copy(network, Network(scorer.layers, scorer.input_shape, rng=rng))
    temperature = start.temperature if isinstance(start, Classifier) else 1.0
    if lessons.calibration is not None:
        x, y = lessons.calibration
        temperature = fit_temperature(scorer.predict(x[..., None], threads), y)
    recipe["finished"] = notes["finished"]
    if lessons.junk:
        recipe["junk_shift"] = temperature * math.log(_JUNK_ODDS)
        _shift_last_score(scorer, recipe["junk_shift"])
    classifier = Classifier(scorer, lessons.classes, temperature=temperature, recipe=recipe)
    classifier.history = history
    return classifier


def teach_rosenblatt(lessons: Lessons, **options: Any) -> Classifier:
    """Train Rosenblatt's perceptron on the same lessons; `options` are those of `train_rosenblatt`."""
    from digitry.teaching.classic import train_rosenblatt

    options = {"seed": lessons.seed, "recipe": lessons.recipe(), **options}
    x, y = lessons.arrays()
    return train_rosenblatt(x, y, lessons.classes, **options)


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The divisor of the scores under which the true labels are likeliest (Guo et al., 2017).

    As in Platt's method, the labels are not quite trusted, so a few right answers breed no certainty.
    """
    doubt = 1 / (len(labels) + 2)

    def surprise(logarithm: float) -> float:
        logs = log_softmax(scores / np.exp(logarithm), axis=1)
        return -float((1 - doubt) * logs[np.arange(len(labels)), labels].mean() + doubt * logs.mean())

    return float(np.exp(minimize_scalar(surprise, bounds=(-3, 3), method="bounded").x))


def _differs(value: object, default: object) -> bool:
    return value is not None and not (isinstance(value, str | int | tuple) and value == default)


def _refuse(given: dict[str, Any], allowed: set[str], what: str) -> None:
    if extra := sorted(given.keys() - allowed):
        raise DigitryError(f"{', '.join(extra)}: cannot be chosen for {what}; leave it out")


def _train_reader(given: dict[str, Any], start: Any) -> Any:
    from digitry.reading.reader import WordReader
    from digitry.teaching.reader import train_numbers, train_words

    words = not given.get("numbers") and bool(
        {"words", "word_list"} & given.keys() or isinstance(start, WordReader)
    )
    given.pop("words" if words else "numbers", None)
    function: Callable[..., Any] = train_words if words else train_numbers
    _refuse(given, set(inspect.signature(function).parameters), f"a {'word' if words else 'number'} reader")
    return function(**given)


def _starting_point(model: ModelName | Any) -> Any:
    found = resolve(model, object)
    if isinstance(found, Classifier):
        return found
    from digitry.reading.reader import NumberReader, WordReader

    return resolve(model, Classifier, NumberReader, WordReader)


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
