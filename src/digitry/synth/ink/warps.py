"""Random distortions of paths and pictures: turn, slant, stretch, and smooth elastic bending."""

from dataclasses import dataclass

import cv2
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

    def picture(
        self,
        picture: np.ndarray,
        shape: tuple[int, int],
        zoom: float,
        rng: np.random.Generator,
        border: int = cv2.BORDER_CONSTANT,
    ) -> np.ndarray:
        """A picture of one glyph, distorted about its centre and scaled by `zoom`, centred in `shape`."""
        (a, b), (c, d) = self.matrix(rng).tolist()
        size = max(picture.shape)
        inverse = np.array([[d, -b], [-c, a]]) / ((a * d - b * c) * zoom * size)
        # The field is computed on a coarse grid and then spread over the pixels.
        source = (
            self.bent(_GRID * shape[::-1] @ inverse, rng) * size + np.subtract(picture.shape[::-1], 1) / 2
        )
        field = source.astype(np.float32).reshape(_CELLS, _CELLS, 2)
        spread = np.array([[(_CELLS - 1) / shape[1], 0, 0], [0, (_CELLS - 1) / shape[0], 0]])
        spread[:, 2] = spread.diagonal() / 2
        field = cv2.warpAffine(field, spread, shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return cv2.remap(picture, field, None, cv2.INTER_LINEAR, borderMode=border)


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


def jostle(samples: np.ndarray, rng: np.random.Generator, strength: float = 1.0) -> np.ndarray:
    """Normalised samples (n, side, side), each a little slanted, bent, moved and bolder or lighter.

    It costs a thirtieth of drawing a new sample, so a sample is worth showing again this way.
    """
    noise = rng.uniform(-1, 1, (len(samples), 19)).astype(np.float32)
    noise[:, :11] *= strength
    return _jostle(np.ascontiguousarray(samples, np.float32), noise)


@jit(fastmath=True)
def _jostle(samples: np.ndarray, noise: np.ndarray) -> np.ndarray:
    side = samples.shape[1]
    moved, padded = np.empty_like(samples), np.zeros((side + 3, side + 3), np.float32)
    waves, middle = np.empty((4, side), np.float32), (side - 1) / 2
    for n in range(len(samples)):
        slant, tilt, wide, tall, right, down, weight = noise[n, :7]
        padded[1 : side + 1, 1 : side + 1] = samples[n]
        # Slanting widens a glyph, so it shrinks too, as normalising would make it.
        slopes = (1 + 0.06 * wide + 0.08 * abs(slant), 0.17 * slant, 0.1 * tilt, 1.01 + 0.04 * tall)
        for k in range(4):  # x by column, x by row, y by column, y by row
            frequency, phase = (0.2 + 0.1 * noise[n, 11 + k]) * 32 / side, np.pi * noise[n, 15 + k]
            for i in range(side):
                waves[k, i] = slopes[k] * (i - middle) + side / 32 * noise[n, 7 + k] * np.sin(
                    frequency * i + phase
                )
        thinning, gain = min(max(-0.6 * weight, 0.0), 1.0), 1.05 + 0.35 * abs(weight)
        for row in range(side):
            for column in range(side):
                x = min(max(waves[0, column] + waves[1, row] + middle + 1 + 0.7 * right, 0.0), side + 1.0)
                y = min(max(waves[2, column] + waves[3, row] + middle + 1 + 0.7 * down, 0.0), side + 1.0)
                j, i = int(x), int(y)
                upper = padded[i, j] + (x - j) * (padded[i, j + 1] - padded[i, j])
                lower = padded[i + 1, j] + (x - j) * (padded[i + 1, j + 1] - padded[i + 1, j])
                value = upper + (y - i) * (lower - upper)
                moved[n, row, column] = min(gain * value * (1 - thinning * (1 - value)), 1.0)
    return moved


_CELLS = 9
_GRID = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, _CELLS)] * 2), axis=-1).reshape(-1, 2)

HANDWRITING = Warp()
"""For glyphs of fonts, to make them look written."""
GENTLE = Warp(turn=0.2, slant=(-0.3, 0.3), width=(0.75, 1.33), bend=0.035)
"""For shapes that have their own slant already."""
CAMERA = Warp(turn=0.2, slant=(-0.25, 0.3), width=(0.6, 1.4), bend=0.012)
"""For print seen from an angle."""
