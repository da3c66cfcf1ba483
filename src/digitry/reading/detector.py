"""The detector: a small network that says, of each cell of a picture, what writing or rule is there."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from digitry.engine import Network
from digitry.errors import DigitryError
from digitry.reading.detector_io import AXIS, CELL, FOLD, OUTPUTS, PREPROCESSING, RULES, folded, levelled
from digitry.reading.storing import store, stored_network
from digitry.store.model_file import StoredModel, model_path, read_model

SHIPPED_PATH = model_path("numbers").with_name("detector.safetensors")
_NEVER = -20.0


class Detector:
    """Says where a picture has writing and rules, which way the writing runs, and of what kind it is.

    `doubts` are its weights in the model of `digitry.reading.confidence`.
    """

    def __init__(
        self, network: Network, recipe: Mapping[str, Any] | None = None, doubts: Sequence[float] = ()
    ) -> None:
        shape = network.cost((64 // FOLD, 64 // FOLD, FOLD * FOLD)).output_shape
        if shape != (64 // CELL, 64 // CELL, OUTPUTS):
            raise DigitryError(f"the network does not give {OUTPUTS} outputs a cell")
        self.network, self.recipe, self.doubts = network, dict(recipe or {}), list(map(float, doubts))

    def cells(self, grey: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """The outputs for each cell of a picture that is filled up to `shape`."""
        level = np.zeros(shape, np.float32)
        level[: grey.shape[0], : grey.shape[1]] = levelled(grey)
        return self.network.predict(folded(level)[None], threads=1)[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        store(path, "detector", self.network, PREPROCESSING, recipe=self.recipe, doubts=self.doubts)

    @classmethod
    def restore(cls, stored: StoredModel) -> "Detector":
        network = _with_every_output(stored_network(stored, PREPROCESSING))
        return cls(network, stored.metadata["recipe"], stored.metadata.get("doubts", ()))


def _with_every_output(network: Network) -> Network:
    """A stored detector may end at `AXIS`. It then has no view on direction or kind, and sees no rules."""
    if getattr(network.layers[-1], "units", None) != AXIS.stop:
        return network
    places = [*range(AXIS.stop), *[None] * (OUTPUTS - AXIS.stop)]
    network = network.with_outputs(places, rng=np.random.default_rng(0))
    weights, biases = (
        network.tensors()[f"{len(network.layers) - 1}.{name}"] for name in ("weights", "biases")
    )
    weights[:, AXIS.stop :], biases[RULES] = 0, _NEVER
    return network


@cache
def shipped_detector() -> Detector:
    return Detector.restore(read_model(SHIPPED_PATH))
