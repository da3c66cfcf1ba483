"""What a core draws for a glyph classifier's lessons. It imports little, so that workers start quickly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from digitry.synth.glyphs import GlyphSampler


class Order(NamedTuple):
    """Some samples. They have a seed of their own, so it does not matter which core draws them."""

    size: int
    seed: tuple[int, ...]


def draw(
    sampler: GlyphSampler, classes: Sequence[str], junk: float, order: Order
) -> tuple[np.ndarray, np.ndarray]:
    """Normalised pixels as bytes, and their places in `classes`. A share `junk` shows no glyph."""
    pixels, labels = sampler.draw(order.size, np.random.default_rng(order.seed), junk=junk)
    pixels *= 255
    places = np.array([*map(classes.index, sampler.alphabet), len(classes)])
    return np.rint(pixels, out=pixels).astype(np.uint8), places[labels]
