"""The A-units of Rosenblatt's perceptron: wired at random once, and never changed by learning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from digitry.errors import DigitryError
from digitry.nets import bit_planes
from digitry.nets._shared.saving import storable
from digitry.nets.bit_planes import Indices, Planes


@storable
@dataclass(frozen=True, eq=False)
class ALayer:
    """A-unit j fires when Σₖ signs[j, k] · input[sources[j, k]] ≥ thresholds[j].

    A link is +1 (excitatory) or −1 (inhibitory). Every input that a unit does not list has a link of 0.
    """

    inputs: int
    sources: Indices
    signs: NDArray[np.int8]
    thresholds: Indices

    def __post_init__(self) -> None:
        if not (
            self.sources.ndim == 2
            and self.signs.shape == self.sources.shape
            and self.thresholds.shape == self.sources.shape[:1]
            and 0 <= self.sources.min() <= self.sources.max() < self.inputs < 2**30
            and np.all(np.abs(self.signs) == 1)
            and 0 <= self._slack.min() <= self._slack.max() <= self.sources.shape[1]
        ):
            raise DigitryError("the links and thresholds of an A-layer do not fit one another")

    def __len__(self) -> int:
        return len(self.sources)

    def matrix(self, units: slice = slice(None)) -> NDArray[np.int8]:
        """The links of all the units, or of some, as (inputs, units) of −1, 0 and +1."""
        sources = self.sources[units]
        matrix = np.zeros((self.inputs, len(sources)), np.int8)
        matrix[sources, np.arange(len(sources))[:, None]] = self.signs[units]
        return matrix

    def fire(self, inputs: Planes) -> Planes:
        """Which units fire for a block of samples, in the form that the next layer takes."""
        out = np.empty((len(self), bit_planes.WORDS), np.uint64)
        bit_planes.fire(bit_planes.with_complements(inputs), self._links, self._slack, out)
        return out

    def list_firing(self, inputs: Planes) -> tuple[Indices, Indices]:
        """The same as lists: sample i fires the units `lists[i, :counts[i]]`."""
        room = min(len(self), 4096)
        return bit_planes.list_firing(bit_planes.with_complements(inputs), self._links, self._slack, room)

    # The sum is greatest when every link *agrees*: excitatory inputs on, inhibitory ones off. Each link
    # that disagrees takes one from it, so a threshold is a count of the links that may disagree.

    @cached_property
    def _links(self) -> Indices:
        return np.ascontiguousarray(self.sources + np.int32(self.inputs) * (self.signs < 0), np.int32)

    @cached_property
    def _slack(self) -> Indices:
        return ((self.signs > 0).sum(axis=1) - self.thresholds).astype(np.int32)


def wire(
    sources: Indices, inputs: int, excitatory: int | None, slack: int, rng: np.random.Generator
) -> ALayer:
    """Give the links random signs, or `excitatory` positive ones a unit, and the units random thresholds."""
    units, links = sources.shape
    positive = rng.random(sources.shape) < 0.5 if excitatory is None else np.arange(links) < excitatory
    signs = np.broadcast_to(np.where(positive, 1, -1), sources.shape).astype(np.int8, order="C")
    thresholds = (signs > 0).sum(axis=1) - rng.integers(min(slack, links - 1) + 1, size=units)
    return ALayer(inputs, sources, signs, thresholds.astype(np.int32))


def anywhere(units: int, links: int, inputs: int, rng: np.random.Generator) -> Indices:
    """For each unit, `links` different inputs in random order, or all of them if there are fewer."""
    sources = np.empty((min(links, inputs), units), np.int32)
    for link, last in enumerate(range(inputs - len(sources), inputs)):  # Floyd's sampling
        drawn = rng.integers(last + 1, size=units)
        sources[link] = np.where((sources[:link] == drawn).any(axis=0), last, drawn)
    return rng.permuted(np.ascontiguousarray(sources.T), axis=1)


def in_windows(
    units: int, links: int, window: int, image_shape: tuple[int, ...], rng: np.random.Generator
) -> Indices:
    """Kussul's local links: each unit takes its pixels from one square, placed at random."""
    height, width, channels = image_shape
    pixels = np.arange(height * width * channels, dtype=np.int32).reshape(image_shape)
    square = pixels[:window, :window]
    corners = pixels[: height - square.shape[0] + 1, : width - square.shape[1] + 1, 0].ravel()
    # Sorted, so that units which follow one another read the same few pixels.
    places = np.sort(rng.choice(corners, units))
    return places[:, None] + square.ravel()[anywhere(units, links, square.size, rng)]
