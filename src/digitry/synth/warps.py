"""Random distortions of paths and pictures: turn, slant, stretch, and smooth elastic bending."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitry.synth.pen import PenPath

# Elastic bending is a sum of plane waves: radians a glyph height, and each one's share of the amplitude.
_FREQUENCIES = np.array([2.5, 2.5, 3.5, 3.5, 6.0, 6.0, 11.0, 11.0])
_AMPLITUDES = np.array([1.0, 1.0, 0.7, 0.7, 0.35, 0.35, 0.13, 0.13])[:, None]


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
        noise = rng.standard_normal((5, len(_FREQUENCIES)))
        waves = np.sin(points @ (0.7 * noise[:2] * _FREQUENCIES) + 9 * noise[2])
        return points + waves @ (noise[3:].T * _AMPLITUDES * (self.bend * rng.uniform(0.3, 1)))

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
        return cv2.remap(picture, field, None, cv2.INTER_LINEAR, borderMode=border)  # type: ignore[call-overload]


_CELLS = 9
_GRID = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, _CELLS)] * 2), axis=-1).reshape(-1, 2)

HANDWRITING = Warp()
"""For glyphs of fonts, to make them look written."""
GENTLE = Warp(turn=0.2, slant=(-0.3, 0.3), width=(0.75, 1.33), bend=0.035)
"""For real samples, which have their own slant already."""
CAMERA = Warp(turn=0.2, slant=(-0.25, 0.3), width=(0.6, 1.4), bend=0.012)
"""For print seen from an angle."""
