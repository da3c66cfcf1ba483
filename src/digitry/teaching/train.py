"""`digitry.train`: from fonts, real samples or both, to a classifier or a number reader."""

import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any

from digitry.checks import check, check_whole, one_of
from digitry.engine import Callback
from digitry.errors import DigitryError
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader, WordReader
from digitry.reading.resolving import resolve
from digitry.synth.fonts.faces import FontSources
from digitry.teaching.classifier import teach
from digitry.teaching.glyph_lessons import DataSource, Lessons
from digitry.teaching.glyph_network import NETS, Method
from digitry.teaching.rosenblatt import teach_rosenblatt

_ROSENBLATT_SAMPLES = 60_000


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
    check("net", net, one_of(*NETS))
    for name, most in (("epochs", 100_000), ("threads", 1024)):
        if name in given:
            check_whole(name, given[name], 1, most)
    start: Any = None if from_model is None else resolve(from_model, Classifier, NumberReader, WordReader)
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


def _differs(value: object, default: object) -> bool:
    return value is not None and not (isinstance(value, str | int | tuple) and value == default)


def _refuse(given: dict[str, Any], allowed: set[str], what: str) -> None:
    if extra := sorted(given.keys() - allowed):
        raise DigitryError(f"{', '.join(extra)}: cannot be chosen for {what}; leave it out")


def _train_reader(given: dict[str, Any], start: Any) -> Any:
    from digitry.teaching.reader import train_numbers, train_words

    words = not given.get("numbers") and bool(
        {"words", "word_list"} & given.keys() or isinstance(start, WordReader)
    )
    given.pop("words" if words else "numbers", None)
    function: Callable[..., Any] = train_words if words else train_numbers
    _refuse(given, set(inspect.signature(function).parameters), f"a {'word' if words else 'number'} reader")
    return function(**given)
