"""One picture, one glyph: its class, and a calibrated probability for every class."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from digitry.checks import POSITIVE, SHARE, check
from digitry.engine.loop import History
from digitry.errors import DigitryError
from digitry.imaging.load import Picture, load_image
from digitry.imaging.normalise import PREPROCESSING, SIZE, normalise_glyph
from digitry.reading.storing import check_preprocessing
from digitry.store.model_file import StoredModel, write_model

GLYPH_SHAPE = (SIZE, SIZE, 1)
MIN_CONFIDENCE = 0.8
# Pictures are normalised and scored this many at a time, so that memory stays flat.
BATCH = 256


class Scorer(Protocol):
    """Any network that maps normalised pixels of shape (n, 32, 32, 1) to raw class scores."""

    def predict(self, x: NDArray[np.float32], threads: int | None = None) -> NDArray[np.float32]: ...

    def describe(self) -> Any: ...

    def tensors(self) -> Mapping[str, np.ndarray]: ...


@dataclass(frozen=True)
class Classification:
    """`text` is the best guess, sure or not, and `""` for a blank picture."""

    text: str
    confidence: float
    sure: bool
    probabilities: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


class Classifier:
    """A network with the names of its classes.

    The network has one output for each class of `alphabet`, and may have a last one for "not a glyph".
    Its scores are divided by `temperature` before the softmax (Guo et al. 2017). `recipe` records how
    the network was trained. One classifier can serve many threads at once.
    """

    KIND = "classifier"

    def __init__(
        self,
        network: Scorer,
        alphabet: Sequence[str],
        *,
        temperature: float = 1.0,
        min_confidence: float = MIN_CONFIDENCE,
        recipe: Mapping[str, Any] | None = None,
    ) -> None:
        self.network = network
        self.alphabet = list(alphabet)
        self.temperature = float(check("temperature", temperature, POSITIVE))
        self.min_confidence = checked_confidence(min_confidence)
        self.recipe = dict(recipe or {})
        self.history: History | None = None
        names = [name for name in self.alphabet if isinstance(name, str) and name]
        if not names or len(set(names)) != len(self.alphabet):
            raise DigitryError(f"the alphabet must name each class once, not {self.alphabet[:20]}")

    def __repr__(self) -> str:
        return f"<Classifier of {' '.join(self.alphabet)}>"

    def classify(self, image: Picture, *, min_confidence: float | None = None) -> Classification:
        """Name the glyph in a path, bytes, a PIL image or an array."""
        return self.classify_many([image], min_confidence=min_confidence, threads=1)[0]

    def classify_many(
        self, images: Iterable[Picture], *, min_confidence: float | None = None, threads: int | None = None
    ) -> list[Classification]:
        """Name the glyph in each picture. `threads` are the network's; see also `digitry.classify_files`."""
        if isinstance(images, str | bytes | os.PathLike):
            raise DigitryError("classify_many takes a list of pictures; call classify for one")
        glyphs = (normalise_glyph(load_image(image)) for image in images)
        results: list[Classification] = []
        while batch := list(itertools.islice(glyphs, BATCH)):
            results += self.classify_glyphs(np.stack(batch), min_confidence=min_confidence, threads=threads)
        return results

    def classify_glyphs(
        self, glyphs: NDArray[np.float32], *, min_confidence: float | None = None, threads: int | None = None
    ) -> list[Classification]:
        """Name glyphs that are normalised already, of shape (n, 32, 32)."""
        line = self.min_confidence if min_confidence is None else checked_confidence(min_confidence)
        results = []
        rows = self.probabilities(glyphs, threads=threads).round(6).tolist()
        for row, blank in zip(rows, _blank(glyphs), strict=True):
            best = max(row)
            text, confidence = ("", 0.0) if blank else (self.alphabet[row.index(best)], best)
            probabilities = dict(zip(self.alphabet, row, strict=True))
            results.append(Classification(text, confidence, bool(text) and confidence >= line, probabilities))
        return results

    def probabilities(
        self, glyphs: NDArray[np.float32], *, threads: int | None = None
    ) -> NDArray[np.float64]:
        """A row of class probabilities for each normalised glyph.

        The probability of "not a glyph" is shared evenly among the classes, so a row sums to 1.
        """
        pixels = np.ascontiguousarray(glyphs, np.float32).reshape(-1, *GLYPH_SHAPE)
        scores = self.network.predict(pixels, threads=threads).astype(np.float64) / self.temperature
        classes = len(self.alphabet)
        if scores.shape[1:] not in ((classes,), (classes + 1,)) or not np.isfinite(scores).all():
            raise DigitryError(f"the model is damaged: it gives no finite score to each of {classes} classes")
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        shares = odds[:, :classes] + odds[:, classes:].sum(axis=1, keepdims=True) / max(classes, 2)
        shares[_blank(pixels)] = 1 / classes
        return shares

    def metadata(self) -> dict[str, Any]:
        """All but the weights, as JSON data."""
        return {
            "network": self.network.describe(),
            "alphabet": self.alphabet,
            "temperature": self.temperature,
            "min_confidence": self.min_confidence,
            "preprocessing": PREPROCESSING,
            "recipe": self.recipe,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file, which `digitry.load` opens."""
        write_model(path, self.KIND, self.metadata(), self.network.tensors())

    @classmethod
    def restore(cls, stored: StoredModel) -> "Classifier":
        settings = stored.metadata
        check_preprocessing(settings["preprocessing"], PREPROCESSING)
        classifier = cls(
            _restore_network(settings["network"], stored.tensors),
            settings["alphabet"],
            temperature=settings["temperature"],
            min_confidence=settings["min_confidence"],
            recipe=settings["recipe"],
        )
        # A network that does not fit its alphabet is refused now, and not for each picture.
        classifier.probabilities(np.zeros((1, SIZE, SIZE), np.float32), threads=1)
        return classifier


def checked_confidence(min_confidence: float) -> float:
    return float(check("min_confidence", min_confidence, SHARE))


def _blank(glyphs: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.ptp(glyphs, axis=tuple(range(1, glyphs.ndim))) == 0


def _restore_network(description: Any, tensors: dict[str, np.ndarray]) -> Scorer:
    if "estimator" in description:
        from digitry.nets import restore_scorer  # Imports scikit-learn, which takes a second.

        return restore_scorer(description, tensors)
    from digitry.engine import Network

    return Network.restore(description, tensors)
