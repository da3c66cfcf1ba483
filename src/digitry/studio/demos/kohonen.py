"""A Kohonen map that sorts handwritten digits."""

from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from digitry.nets import KohonenMap
from digitry.studio.demos.settings import MapSettings
from digitry.studio.pixels import raster

MAP_LESSONS = np.geomspace(1, 1500, 60).astype(int).tolist()
"""The pictures shown in each round. The first few change the most, so they are taken slowly."""


def kohonen(settings: MapSettings) -> dict[str, Any]:
    """The map after each of many rounds. The labels are only written on at the end."""
    x, y = load_digits(return_X_y=True)
    rng, size = np.random.default_rng(settings.seed), settings.size
    som = KohonenMap((size, size), init="samples", max_iter=len(MAP_LESSONS) + 1, random_state=settings.seed)
    # A first lesson too gentle to matter gives a picture of the map before it has learnt.
    frames: list[np.ndarray] = []
    rate, errors = som.learning_rate, []
    for count in (len(x), *MAP_LESSONS):
        som.set_params(learning_rate=rate if frames else 1e-9).partial_fit(rng.permutation(x)[:count])
        frames.append(som.cluster_centers_.reshape(-1, 8, 8) / 16)
        errors.append(som.topographic_error(x))
    votes = np.zeros((size * size, 10), int)
    np.add.at(votes, (som.predict(x), y), 1)
    return {
        "frames": raster(np.array(frames)),
        "errors": errors,
        "shown": np.cumsum([0, *MAP_LESSONS]).tolist(),
        "labels": [int(unit.argmax()) if unit.any() else None for unit in votes],
        "purity": float(votes.max(axis=1).sum() / len(x)),
    }
