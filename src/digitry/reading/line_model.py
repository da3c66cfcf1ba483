"""A line network with all that belongs to it. Readers of numbers and of words are both one."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, Self

from digitry.engine import History, Network
from digitry.errors import DigitryError
from digitry.imaging.lines import BREAK, HEIGHT, STRIDE, Levelling
from digitry.reading.classifier import checked_confidence
from digitry.reading.confidence import Calibration
from digitry.reading.frames import Layout
from digitry.reading.language import Language
from digitry.reading.storing import check_preprocessing
from digitry.store.model_file import StoredModel, write_model

MIN_CONFIDENCE = 0.7
PREPROCESSING = {"version": 1, "height": HEIGHT, "stride": STRIDE}


class LineModel:
    """One model can serve many threads at once.

    `marks` are what it reads besides its alphabet, and a word reader's `language` weighs its spellings.
    `recipe` records how the network was trained, and
    `calibration` turns its probabilities into confidences.
    """

    KIND: ClassVar[str]
    NUMERIC: ClassVar[bool]
    STRETCH: ClassVar[float]
    """How much wider than in the picture its first view shows things."""
    FURTHER_VIEWS: ClassVar[int]
    """The most that a doubtful line gets. Printed words gain nothing from more than one."""

    def __init__(
        self,
        network: Network,
        alphabet: str,
        *,
        marks: str = "",
        language: Language | None = None,
        levelling: Levelling | None = None,
        calibration: Calibration | None = None,
        min_confidence: float = MIN_CONFIDENCE,
        recipe: Mapping[str, Any] | None = None,
    ) -> None:
        if (
            not isinstance(alphabet, str)
            or not alphabet
            or len(set(alphabet + marks) - {BREAK}) != len(alphabet + marks)
        ):
            raise DigitryError(f"the alphabet must be text that has each character once, not {alphabet!r}")
        self.network, self.alphabet, self.layout = network, alphabet, Layout(alphabet, marks, self.NUMERIC)
        self.levelling, self.calibration = levelling or Levelling(), calibration or Calibration()
        self.language = language or Language()
        self.min_confidence = checked_confidence(min_confidence)
        self.recipe = dict(recipe or {})
        self.history: History | None = None
        for width in (32, 48):
            if network.cost((HEIGHT, width, 1)).output_shape != (1, width // STRIDE, self.layout.outputs):
                raise DigitryError(f"the network does not give {self.layout.outputs} outputs a frame")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.alphabet}>"

    def metadata(self) -> dict[str, Any]:
        """All but the weights, as JSON data."""
        return {
            "network": self.network.describe(),
            "alphabet": self.alphabet,
            "marks": self.layout.marks,
            "preprocessing": {**PREPROCESSING, "levelling": asdict(self.levelling)},
            "calibration": asdict(self.calibration),
            "min_confidence": self.min_confidence,
            "recipe": self.recipe,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file, which `digitry.load` opens."""
        write_model(path, self.KIND, self.metadata(), self.network.tensors() | self.language.tensors())

    @classmethod
    def restore(cls, stored: StoredModel) -> Self:
        settings = stored.metadata
        preprocessing = dict(settings["preprocessing"])
        levelling = preprocessing.pop("levelling", None)
        check_preprocessing(preprocessing, PREPROCESSING)
        tensors = dict(stored.tensors)
        language = Language.taken_from(tensors)
        return cls(
            Network.restore(settings["network"], tensors),
            settings["alphabet"],
            marks=settings.get("marks", ""),
            language=language,
            levelling=Levelling(**levelling),
            calibration=Calibration(**settings["calibration"]),
            min_confidence=settings["min_confidence"],
            recipe=settings["recipe"],
        )
