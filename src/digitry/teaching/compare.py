"""`digitry compare`: every combination of some options, trained on the same samples and measured alike."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from digitry.batch.cluster import map_on_cluster
from digitry.checks import check, check_whole, one_of
from digitry.engine import History, thread_count
from digitry.errors import DigitryError, DivergenceError
from digitry.reading.classifier import Classifier
from digitry.reading.resolving import resolve
from digitry.store.dataset import Dataset
from digitry.store.datasets import load_dataset
from digitry.synth.fonts.faces import FontSources
from digitry.teaching.classifier import teach
from digitry.teaching.glyph_lessons import DataSource, Lessons, Samples
from digitry.teaching.glyph_network import NETS, Method
from digitry.teaching.rosenblatt import teach_rosenblatt

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLES = 20_000
MOST_RUNS = 1000
OVERFITTING_GAP = 0.05
STALLED_BELOW = 0.9
OPTIONS = (
    *("net", "hidden", "activation", "loss", "optimizer", "learning_rate", "momentum", "bias"),
    *("samples", "epochs", "seed"),
)
_ROSENBLATT_OPTIONS = ("net", "hidden", "samples", "epochs", "seed")
_CHECKED = 2000


@dataclass(frozen=True)
class Run:
    """One configuration and how it did. Accuracies are shares from 0 to 1. A run that diverged has NaNs."""

    options: dict[str, Any]
    accuracy: float = math.nan
    """On the chosen data set."""
    training_accuracy: float = math.nan
    """On samples that it has learned."""
    validation_accuracy: float = math.nan
    """On samples of the same kind that it has not seen."""
    training_seconds: float = math.nan
    forward_seconds: float = math.nan
    """For one glyph of a batch, on one thread."""
    size: int = 0
    """The bytes of its weights and links."""
    flags: tuple[str, ...] = ()
    history: History = field(default_factory=History, repr=False)
    model: Classifier | None = field(default=None, repr=False)


@dataclass
class Comparison:
    runs: list[Run]
    planned: int
    """How many runs there were to be. Ctrl-C leaves fewer."""
    measured_on: str
    varied: list[str]
    """The options that differ among the runs."""

    def records(self) -> list[dict[str, Any]]:
        """One flat row a run, for a CSV or a DataFrame."""
        given = [
            name for name in OPTIONS if name in self.varied or any(name in run.options for run in self.runs)
        ]
        measures = (
            "accuracy",
            "training_accuracy",
            "validation_accuracy",
            "training_seconds",
            "forward_seconds",
        )
        return [
            {name: option_text(run.options.get(name)) for name in given}
            | {
                name: None if math.isnan(value := getattr(run, name)) else float(f"{value:.5g}")
                for name in measures
            }
            | {"size": run.size or None, "flags": " ".join(run.flags)}
            for run in self.runs
        ]

    def name(self, run: Run) -> str:
        """What sets `run` apart from the others."""
        shown = [name for name in self.varied if name in run.options]
        return ", ".join(f"{name.replace('_', ' ')} {option_text(run.options[name])}" for name in shown)

    def plot(self) -> "Figure":
        """Accuracy against training time, and against forward time."""
        from digitry.plots.comparison import Point, plot_comparison

        points = [
            Point(self.name(run), run.accuracy, run.training_seconds, run.forward_seconds, bool(run.flags))
            for run in self.runs
        ]
        if all(math.isnan(point.accuracy) for point in points):
            raise DigitryError("no run has finished, so there is nothing to draw")
        return plot_comparison(points, self.measured_on)


def option_text(value: Any) -> str:
    if isinstance(value, tuple):
        return "-".join(map(str, value)) or "none"
    return "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)


def compare(
    dataset: DataSource | None = None,
    *,
    alphabet: str | None = None,
    fonts: FontSources = None,
    plain: bool = False,
    data: DataSource | None = None,
    from_model: Any = None,
    threads: int | None = None,
    scheduler: str | None = None,
    keep_models: bool = False,
    report: Callable[[Comparison], object] | None = None,
    **options: Any,
) -> Comparison:
    """Train every combination of `options`, and measure each on `dataset`: by default, real handwriting.

    `options` are `train`'s, as lists: `compare(net="mlp", hidden=[(30,), (300, 100)], bias=[True, False])`.
    With none, the three kinds of network are compared. `alphabet`, `fonts`, `plain` and `data` choose the
    samples, which all runs share; `seed` changes only the starting weights.

    With `scheduler`, the address of a Dask cluster, the runs go side by side, by default on a thread each.
    `report` gets the comparison before the first run and after each. Ctrl-C returns the finished runs.
    """
    start = None if from_model is None else resolve(from_model, Classifier)
    if start and (fixed := sorted(options.keys() & {"net", "hidden", "activation", "bias"})):
        raise DigitryError(f"{', '.join(fixed)}: cannot be chosen for a model that is built already")
    grid = configurations(
        options if options.keys() - {"samples", "epochs", "seed"} or start else {"net": NETS, **options}
    )
    threads = thread_count(threads, 1 if scheduler else 1024)  # the same for every run, so that times compare
    exam = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, part="test")
    if data is not None and not isinstance(data, Dataset):
        data = load_dataset(data, part="train")
    usual = None if data is not None and alphabet is None and not fonts else SAMPLES
    sources: dict[str, Any] = {
        "alphabet": alphabet,
        "fonts": fonts,
        "plain": plain,
        "data": data,
        "threads": threads,
    }
    courses = {
        count: Lessons.gather(**sources, samples=count, keep=True, known=start.alphabet if start else ())
        for count in dict.fromkeys(one.get("samples", usual) for one in grid)
    }
    questions = _questions(exam, next(iter(courses.values())).classes)
    varied = [name for name in OPTIONS if len({one.get(name) for one in grid}) > 1] or list(grid[0])
    comparison = Comparison(
        [], len(grid), "load_digits" if dataset is None else Path(exam.origin).name, varied
    )
    report = report or (lambda comparison: None)
    try:
        report(comparison)
        for lessons in courses.values():
            _draw_all(lessons, None if scheduler else threads)
        trial = partial(_run, courses, questions, start, threads, keep_models)
        tasks = [(one, one.get("samples", usual)) for one in grid]
        if scheduler is None:
            runs = (trial(task) for task in tasks)
        else:
            runs = map_on_cluster(trial, [(task,) for task in tasks], scheduler)
        with closing(runs):
            for run in runs:
                comparison.runs.append(run)
                report(comparison)
    except KeyboardInterrupt:
        pass
    return comparison


def configurations(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Each different combination, checked. Options that Rosenblatt's perceptron lacks do not multiply it."""
    if unknown := sorted(options.keys() - set(OPTIONS)):
        raise DigitryError(
            f"{', '.join(unknown)}: not an option to compare; choose from {', '.join(OPTIONS)}"
        )
    choices = {name: _choices(name, options[name]) for name in OPTIONS if name in options}
    if not 0 < (count := math.prod(map(len, choices.values()))) <= MOST_RUNS:
        raise DigitryError(f"these options make {count:,} combinations; there must be 1 to {MOST_RUNS:,}")
    grid: list[dict[str, Any]] = []
    for values in itertools.product(*choices.values()):
        one = dict(zip(choices, values, strict=True))
        check("net", one.get("net", "cnn"), one_of(*NETS))
        for name, least in ("samples", 1), ("epochs", 1), ("seed", 0):
            check_whole(name, one.get(name, 1), least, 2**31)
        if one.get("net") != "rosenblatt":
            _method(one)
        elif one.get("hidden") == ():
            raise DigitryError("hidden: Rosenblatt's perceptron needs at least one A-layer")
        else:
            one = {name: value for name, value in one.items() if name in _ROSENBLATT_OPTIONS}
        if one not in grid:
            grid.append(one)
    return grid


def _choices(name: str, given: Any) -> list[Any]:
    one_network = name == "hidden" and isinstance(given, tuple) and all(np.ndim(size) == 0 for size in given)
    values = (
        list(given)
        if isinstance(given, Iterable) and not isinstance(given, str) and not one_network
        else [given]
    )
    return [tuple(np.ravel(value).tolist()) for value in values] if name == "hidden" else values


def _method(options: dict[str, Any]) -> Method:
    return Method(**{name: value for name, value in options.items() if name in Method.__annotations__})


def _questions(exam: Dataset, classes: Sequence[str]) -> Samples:
    if strange := sorted(set(exam.labels) - set(classes)):
        raise DigitryError(
            f"{exam.origin}: has the label {strange[0]!r}, which the networks would not learn;"
            " name a data set of their alphabet to measure on"
        )
    numbers = {name: number for number, name in enumerate(classes)}
    return exam.glyphs(), np.array([numbers[label] for label in exam.labels])


def _train(
    options: dict[str, Any], lessons: Lessons, start: Classifier | None, threads: int | None, **more: Any
) -> Classifier:
    shared = {"seed": options.get("seed", 0), "epochs": options.get("epochs"), "threads": threads, **more}
    if options.get("net") == "rosenblatt":
        model = teach_rosenblatt(lessons, hidden=options.get("hidden"), **shared)
    else:
        model = teach(lessons, _method(options), start=start, **shared)
    if model.history is not None and model.history.interrupted:
        raise KeyboardInterrupt
    return model


def _draw_all(lessons: Lessons, threads: int | None) -> None:
    """Lessons keep what they draw. So no run is timed drawing, and no worker of a cluster needs the fonts."""
    list(lessons.drawn(threads=threads))
    lessons.validation  # noqa: B018


def _run(
    courses: dict[int | None, Lessons],
    questions: Samples,
    start: Classifier | None,
    threads: int | None,
    keep: bool,
    task: tuple[dict[str, Any], int | None],
) -> Run:
    """Train and measure one set of options, on the lessons of that many samples."""
    options, lessons = task[0], courses[task[1]]
    learned, unseen = _learned(lessons), lessons.validation
    try:
        # A first round that is thrown away, so that compiling is not timed.
        _train(options, lessons, start, threads, callbacks=[lambda history: True])
        began = time.perf_counter()
        model = _train(options, lessons, start, threads)
        seconds = time.perf_counter() - began
    except DivergenceError:
        return Run(options, flags=("diverged",))
    history = model.history or History()
    training = _accuracy(model, learned)
    validation = math.nan if unseen is None else _accuracy(model, unseen)
    return Run(
        options,
        _accuracy(model, questions),
        training,
        validation,
        seconds,
        _forward_seconds(model, learned[0]),
        sum(tensor.nbytes for tensor in model.network.tensors().values()),
        flags(history, training, validation, len(lessons.classes)),
        history,
        model if keep else None,
    )


def flags(history: History, training: float, validation: float, classes: int) -> tuple[str, ...]:
    """A run is overfitting if what it learned does not carry over, and stalled if it is poor and level."""
    curve, losses = history["accuracy"], history["loss"] or history["error"]
    fell_back = (
        bool(curve)
        and max(curve) - curve[-1] > OVERFITTING_GAP
        and losses[-1] < losses[int(np.argmax(curve))]
    )
    guessing = training < 1 / classes + 0.2 * (1 - 1 / classes)
    third = len(losses) // 3
    level = third > 0 and np.mean(losses[-third:]) > 0.98 * np.mean(losses[third:-third])
    found = {
        "overfitting": not guessing and (training - validation > OVERFITTING_GAP or fell_back),
        "stalled": guessing or (level and training < STALLED_BELOW),
    }
    return tuple(name for name, holds in found.items() if holds)


def _learned(lessons: Lessons) -> Samples:
    """Some of the training samples."""
    if lessons.sampler is None:
        x, y = lessons.arrays()
        step = max(len(y) // _CHECKED, 1)
        return x[::step].copy(), y[::step]
    rounds = list(lessons.drawn())
    x, y = (
        np.concatenate([part[: -(-_CHECKED // len(rounds))] for part in parts])
        for parts in zip(*rounds, strict=True)
    )
    return x / np.float32(255), y


def _accuracy(model: Classifier, samples: Samples) -> float:
    """Among the samples that show a glyph. As in `classify`, a blank picture gets no class."""
    x, y = samples
    right = [
        result.text == model.alphabet[label]
        for result, label in zip(model.classify_glyphs(x), y, strict=True)
        if label < len(model.alphabet)
    ]
    return float(np.mean(right))


def _forward_seconds(model: Classifier, glyphs: np.ndarray) -> float:
    batch, times = np.resize(glyphs, (512, *glyphs.shape[1:], 1)), []
    for _ in range(4):
        began = time.perf_counter()
        model.network.predict(batch, threads=1)
        times.append(time.perf_counter() - began)
    return min(times) / len(batch)
