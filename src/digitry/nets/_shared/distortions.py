"""Random distortions of training pictures, drawn afresh every time a picture is shown.

A digit stays the same digit when it is moved, slanted or bent a little, so each picture can stand for
endlessly many (Simard, Steinkraus and Platt 2003).
"""

from dataclasses import asdict, dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from digitry.engine.jit import jit
from digitry.errors import DigitryError
from digitry.nets._shared.saving import storable

_KNOTS = 8  # random displacements a side, which Gaussian bumps blend into one smooth field
_BUMP_WIDTH = 4 / 28  # Simard's σ: 4 pixels in 28


@storable
@dataclass(frozen=True)
class Distortions:
    """How far pictures are distorted. Lengths are shares of the picture's side; zero turns one off.

    >>> pictures = np.zeros((5, 28, 28, 1), np.float32)
    >>> Distortions(elastic=0.05).apply(pictures, np.random.default_rng(0)).shape
    (5, 28, 28, 1)
    """

    shift: float = 0.05
    """The largest move along each axis."""
    turn: float = 0.13
    """The largest rotation, in radians."""
    slant: float = 0.22
    """The largest shear."""
    stretch: float = 0.1
    """The largest relative change of width, and of height."""
    elastic: float = 0.025
    """The standard deviation of a smooth random displacement of the pixels."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, Real) or not 0 <= float(value) <= 4:
                raise DigitryError(f"Distortions: {name} must be a number from 0 to 4, not {value!r}")

    def apply(self, pictures: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
        """A differently distorted copy of each of `pictures`, which are (n, height, width, channels)."""
        if pictures.ndim != 4 or 0 in pictures.shape[1:]:
            raise DigitryError(f"pictures must be (n, height, width, channels), not {pictures.shape}")
        count, height, width, _ = pictures.shape
        knots = rng.standard_normal((count, 2, _KNOTS, _KNOTS), np.float32)
        knots *= self.elastic * np.array([height, width], np.float32)[:, None, None]
        affine = self._affine(count, height, width, rng)
        return _resample(
            np.ascontiguousarray(pictures, np.float32), affine, knots, _bumps(height), _bumps(width)
        )

    def _affine(self, count: int, height: int, width: int, rng: np.random.Generator) -> NDArray[np.float32]:
        """For each picture, the 2×3 matrix from (y, x, 1), measured from the centre, to the source pixel."""
        turn, slant, tall, wide, down, right = rng.uniform(-1, 1, (6, count))
        cos, sin = np.cos(self.turn * turn), np.sin(self.turn * turn)
        tall, wide, slant = np.exp(self.stretch * tall), np.exp(self.stretch * wide), self.slant * slant
        rows = [
            [tall * cos, tall * sin, (height - 1) / 2 + self.shift * height * down],
            [
                wide * (slant * cos - sin),
                wide * (slant * sin + cos),
                (width - 1) / 2 + self.shift * width * right,
            ],
        ]
        return np.ascontiguousarray(np.moveaxis(np.array(rows, np.float32), -1, 0))


def _bumps(side: int) -> NDArray[np.float32]:
    """Each knot's share in each pixel along one axis, scaled so that blending keeps the variance."""
    distance = np.linspace(0, 1, _KNOTS)[:, None] - np.linspace(0, 1, side)
    bumps = np.exp(-0.5 * (distance / _BUMP_WIDTH) ** 2)
    return (bumps / np.linalg.norm(bumps, axis=0)).astype(np.float32)


@jit
def _resample(
    pictures: NDArray[np.float32],
    affine: NDArray[np.float32],
    knots: NDArray[np.float32],
    down: NDArray[np.float32],
    across: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Read every pixel from its displaced place, bilinearly. Beyond the edge, the edge goes on."""
    count, height, width, channels = pictures.shape
    size = height * width
    out = np.empty((count, size, channels), np.float32)
    grid_y = (np.arange(size) // width - (height - 1) / 2).astype(np.float32)
    grid_x = (np.arange(size) % width - (width - 1) / 2).astype(np.float32)
    source = np.empty((2, size), np.float32)
    corner = np.empty(size, np.uint32)
    padded = np.zeros(size + width + 1, np.float32)
    right, below = np.uint32(1), np.uint32(width)
    for n in range(count):
        for axis in range(2):
            place, last = source[axis], np.float32(pictures.shape[1 + axis] - 1)
            by_y, by_x, offset = affine[n, axis]
            for i in range(size):
                place[i] = by_y * grid_y[i] + by_x * grid_x[i] + offset
            place += ((down.T @ knots[n, axis]) @ across).ravel()
            for i in range(size):
                place[i] = min(max(place[i], np.float32(0)), last)
        ys, xs = source[0], source[1]
        for i in range(size):
            top, left = np.int32(ys[i]), np.int32(xs[i])
            corner[i] = top * width + left
            ys[i] -= np.float32(top)
            xs[i] -= np.float32(left)
        picture = pictures[n].reshape(size, channels)
        for channel in range(channels):
            for i in range(size):
                padded[i] = picture[i, channel]
            for i in range(size):
                at = corner[i]
                upper = padded[at] + xs[i] * (padded[at + right] - padded[at])
                lower = padded[at + below] + xs[i] * (padded[at + below + right] - padded[at + below])
                out[n, i, channel] = upper + ys[i] * (lower - upper)
    return out.reshape(pictures.shape)
