"""Random distortions of a pen's paths: turn, slant, stretch, and smooth elastic bending."""

from dataclasses import dataclass

import numpy as np

from digitry.engine.jit import jit
from digitry.synth.ink.pen import PenPath

# Elastic bending is a sum of plane waves: radians a glyph height, and each one's share of the amplitude.
_FREQUENCIES = np.array([2.5, 2.5, 3.5, 3.5, 6.0, 6.0, 11.0, 11.0])
_AMPLITUDES = np.array([1.0, 1.0, 0.7, 0.7, 0.35, 0.35, 0.13, 0.13])


@dataclass(frozen=True)
class Warp:
    """The ranges that a distortion is drawn from. Middle values are the likeliest."""

    turn: float = 0.3
    """Radians either way."""
    slant: tuple[float, float] = (-0.45, 0.7)
    """How far the top leans to the right, in heights."""
    width: tuple[float, float] = (0.6, 1.65)
    bend: float = 0.06
    """The greatest amplitude of the longest elastic waves, in glyph heights."""

    def matrix(self, rng: np.random.Generator) -> np.ndarray:
        """A random 2×2 matrix that turns, slants and stretches rows of (x, y): `points @ matrix`."""
        a, b, c, d, e, f = rng.random(6).tolist()
        turn = self.turn * (a - b)
        slant = self.slant[0] + (self.slant[1] - self.slant[0]) * (c + d) / 2
        width = self.width[0] * (self.width[1] / self.width[0]) ** ((e + f) / 2)
        cos, sin = np.cos(turn), np.sin(turn)
        return np.array([[width * cos, width * sin], [-slant * cos - sin, cos - slant * sin]])

    def bent(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Points, in glyph heights, moved by a smooth random field. It suits a whole line as well."""
        noise = rng.standard_normal((len(_FREQUENCIES), 5))
        return _bend(np.ascontiguousarray(points, np.float64), noise, self.bend * (0.3 + 0.7 * rng.random()))

    def path(self, path: PenPath, rng: np.random.Generator) -> PenPath:
        """A path, in glyph heights, bent and then transformed about the origin."""
        return self.bent(path, rng) @ self.matrix(rng)


@jit
def _bend(points: np.ndarray, noise: np.ndarray, amplitude: float) -> np.ndarray:
    moved = points.copy()
    for wave in range(len(_FREQUENCIES)):
        across, down, phase, right, below = noise[wave]
        for i in range(len(points)):
            angle = 0.7 * _FREQUENCIES[wave] * (across * points[i, 0] + down * points[i, 1]) + 9 * phase
            push = amplitude * _AMPLITUDES[wave] * np.sin(np.float32(angle))
            moved[i, 0] += push * right
            moved[i, 1] += push * below
    return moved
