"""What a model made of a data set: accuracy, confusions, calibration, and the worst mistakes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from digitry.store.datasets import Dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Most confidences are high, so the bands narrow towards 1.
BAND_EDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99, 1.0)


@dataclass(frozen=True)
class Band:
    """The readings whose confidence lies from `low` to `high`. Calibrated: `confidence` ≈ `accuracy`."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Mistake:
    index: int
    name: str
    label: str
    text: str
    confidence: float


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A reading for each picture of `dataset`. All shares lie between 0 and 1.

    A glyph is right if its class is. A line is right if its whole text is, white space aside and with
    comma and point counted as one.
    """

    dataset: Dataset
    texts: list[str]
    confidences: NDArray[np.float64]
    sure: NDArray[np.bool_]
    lines: bool = False

    def __repr__(self) -> str:
        return f"<Evaluation on {self.dataset.origin}: {self.accuracy:.2%} of {len(self.texts)} right>"

    def _pairs(self) -> Iterator[tuple[str, str]]:
        for label, text in zip(self.dataset.labels, self.texts, strict=True):
            yield (_comparable(label), _comparable(text)) if self.lines else (label, text)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.array([label == text for label, text in self._pairs()])

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def digit_accuracy(self) -> float:
        """The share of pictures whose digits and letters are all right, signs and separators aside."""
        return float(np.mean([_digits(label) == _digits(text) for label, text in self._pairs()]))

    @property
    def sure_share(self) -> float:
        return float(self.sure.mean())

    @property
    def sure_accuracy(self) -> float | None:
        """The share of the sure readings that are right, if any is sure."""
        return float(self.right[self.sure].mean()) if self.sure.any() else None

    @cached_property
    def confusions(self) -> Counter[tuple[str, str]]:
        """How often each class or character was read as each: `(true, read)`, with `""` for nothing."""
        if not self.lines:
            return Counter(self._pairs())
        counts: Counter[tuple[str, str]] = Counter()
        for label, text in self._pairs():
            for _, start, end, first, last in SequenceMatcher(None, label, text, False).get_opcodes():
                counts.update(zip_longest(label[start:end], text[first:last], fillvalue=""))
        return counts

    def commonest_confusions(self, count: int | None = None) -> list[tuple[str, str, int]]:
        wrong = [(true, read, times) for (true, read), times in self.confusions.most_common() if true != read]
        return wrong[:count]

    @cached_property
    def calibration(self) -> list[Band]:
        places = np.digitize(self.confidences, BAND_EDGES[1:-1])
        bands = []
        for place in np.unique(places):
            inside = places == place
            means = float(self.confidences[inside].mean()), float(self.right[inside].mean())
            bands.append(Band(BAND_EDGES[place], BAND_EDGES[place + 1], int(inside.sum()), *means))
        return bands

    @property
    def calibration_error(self) -> float:
        """Expected calibration error: the gap between confidence and accuracy, averaged over readings."""
        gaps = (band.count * abs(band.confidence - band.accuracy) for band in self.calibration)
        return sum(gaps) / len(self.texts)

    def mistakes(self, count: int | None = None) -> list[Mistake]:
        """The wrong readings, the most confident first."""
        order = [
            int(index) for index in np.argsort(-self.confidences, kind="stable") if not self.right[index]
        ]
        names, labels = self.dataset.names, self.dataset.labels
        return [
            Mistake(i, names[i], labels[i], self.texts[i], float(self.confidences[i])) for i in order[:count]
        ]

    def to_dict(self, mistakes: int | None = 20) -> dict[str, Any]:
        return {
            "dataset": self.dataset.origin,
            "pictures": len(self.texts),
            "accuracy": self.accuracy,
            **({"digit_accuracy": self.digit_accuracy} if self.lines else {}),
            "sure_share": self.sure_share,
            "sure_accuracy": self.sure_accuracy,
            "calibration_error": self.calibration_error,
            "calibration": [asdict(band) for band in self.calibration],
            "confusions": [
                {"label": true, "text": read, "count": times}
                for true, read, times in self.commonest_confusions()
            ],
            "mistakes": [asdict(mistake) for mistake in self.mistakes(mistakes)],
        }

    def plot(self) -> "Figure":
        """The confusion matrix beside the reliability diagram."""
        from matplotlib.figure import Figure

        from digitry.plots.confusions import plot_calibration, plot_confusions

        figure = Figure(figsize=(11, 5.4), layout="constrained")
        left, right = figure.subplots(1, 2)
        plot_confusions(self.confusions, left)
        plot_calibration([(band.confidence, band.accuracy, band.count) for band in self.calibration], right)
        figure.suptitle(f"{self.accuracy:.2%} of {len(self.texts):,} pictures right")
        return figure

    def plot_mistakes(self, count: int = 40) -> "Figure":
        """The pictures that were misread with most confidence."""
        from digitry.plots.mistakes import plot_mistakes

        worst = self.mistakes(count)
        tiles = [
            (self.dataset.picture(each.index), each.label, each.text, each.confidence, each.name)
            for each in worst
        ]
        return plot_mistakes(tiles, int((~self.right).sum()))


def _comparable(text: str) -> str:
    return "".join(text.split()).replace(",", ".")


def _digits(text: str) -> str:
    return "".join(filter(str.isalnum, text))
