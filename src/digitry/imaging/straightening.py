"""Undoing tilt, perspective and paper curl, from short pieces of lines that ought to be level or upright.

Points are complex numbers, x + iy, with whole numbers at the corners of pixels.
"""

import itertools
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

Links = tuple[np.ndarray, np.ndarray]
"""The two ends of each piece of line."""

# A correction is a polynomial, for perspective, plus Gaussian bumps, for curl.
_ALONG, _ACROSS = np.linspace(-1, 1, 8), np.linspace(-1, 1, 5)
_POLYNOMIAL = ((1, 0), (1, 1), (2, 0), (2, 1), (1, 2))
_TERMS = len(_POLYNOMIAL) + len(_ALONG) * len(_ACROSS)
_MOST_LINKS = 1200
_USUAL_SQUEEZE = 1.0
_STIFF, _WORTH = 1000.0, 6.0
"""A flat page's bumps cost so much more. Curl must lower the loss by the second for each freedom."""
_TILE = 8192
"""OpenCV remaps no picture with a side of 32,767 pixels."""


def _factors(along: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The polynomial's terms, and the two factors of the bumps, with a column for each point."""
    near = np.exp(-np.square((along - _ALONG[:, None]) / 0.36))
    beside = np.exp(-np.square((across - _ACROSS[:, None]) / 0.62))
    along, across = along.clip(-1.6, 1.6), across.clip(-1.6, 1.6)
    return np.array([along**i * across**j for i, j in _POLYNOMIAL]), near, beside


def _terms(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    powers, near, beside = _factors(along, across)
    return np.concatenate([powers, (near[:, None] * beside).reshape(_TERMS - len(powers), len(along))]).T


def _correction(along: np.ndarray, across: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`_terms` times `weights`, without making each bump."""
    powers, near, beside = _factors(along, across)
    bumps = weights[len(powers) :].reshape(len(near), len(beside))
    return weights[: len(powers)] @ powers + (near * (bumps @ beside)).sum(axis=0)


@dataclass(frozen=True)
class Straightening:
    """Maps a picture's points to a flat page's, on which the picture's `centre` is 0.

    `reach` is half the size of the turned picture, and `weights` say how far each point moves in x and in y.
    """

    centre: complex
    direction: complex
    reach: complex
    weights: np.ndarray = field(default_factory=lambda: np.zeros((2, _TERMS)))

    @classmethod
    def turning(cls, shape: tuple[int, ...], direction: complex) -> "Straightening":
        """One that only turns `direction` to the right."""
        centre = complex(shape[1], shape[0]) / 2
        corners = np.array([centre, centre.conjugate()]) / direction
        return cls(centre, direction, complex(abs(corners.real).max(), abs(corners.imag).max()))

    def _shift(self, turned: np.ndarray) -> np.ndarray:
        x, y = turned.real.ravel() / self.reach.real, turned.imag.ravel() / self.reach.imag
        shift = _correction(y, x, self.weights[0]) + 1j * _correction(x, y, self.weights[1])
        return shift.reshape(turned.shape)

    def forward(self, points: np.ndarray) -> np.ndarray:
        turned = (points - self.centre) / self.direction
        return turned + self._shift(turned)

    def back(self, points: np.ndarray) -> np.ndarray:
        turned = points
        for _ in range(6 if self.weights.any() else 0):
            turned = points - self._shift(turned)
        return self.centre + turned * self.direction

    def fitted(
        self,
        level: Links,
        upright: Links,
        errors: tuple[ArrayLike, ArrayLike] = (0.5, 0.5),
        curl: float = 0.02,
    ) -> "Straightening":
        """The one that best puts these links right, passing over those that disagree with the rest.

        `errors` are those of the level and the upright links' ends, in pixels. `curl` is the usual
        height of a bump, in half pictures.
        """
        size = abs(self.reach)
        prior = np.concatenate(
            [size * np.array([0.2, 0.2, 0.04, 0.03, 0.03]), np.full(_TERMS - 5, size * curl)]
        )
        weights = []
        for links, spread, swap in ((upright, errors[1], True), (level, errors[0], False)):
            taken = slice(None, None, len(links[0]) // _MOST_LINKS + 1)
            error = np.broadcast_to(spread, len(links[0]))[taken]
            ends = [(end[taken] - self.centre) / self.direction for end in links]
            beside = ends[0] + (1 if swap else 1j)
            # Squeezing the page would shrink every link's error. So the fit sees each link as if it were
            # right already, with the rest of its shift from the last fit, and a squeeze has its price.
            abreast = ends[0].real + 1j * ends[1].imag if swap else ends[1].real + 1j * ends[0].imag
            scaled = [
                (at.real / self.reach.real, at.imag / self.reach.imag) for at in (ends[0], abreast, beside)
            ]
            start, end, aside = (_terms(y, x) if swap else _terms(x, y) for x, y in scaled)
            squeeze = (aside - start) * prior / _USUAL_SQUEEZE
            apart = ends[0] - ends[1] - self._shift(ends[1]) + self._shift(abreast)
            rise = apart.real if swap else apart.imag
            weights.append(
                prior * _robust_fit((end - start) * prior / error[:, None], rise / error, squeeze.T @ squeeze)
            )
        return replace(self, weights=np.array(weights))

    def flat(self, grey: np.ndarray, beyond: float) -> np.ndarray:
        """The page, with the point `-reach` at its top left corner. `beyond` fills it past the picture."""
        step = 32
        columns, rows = (int(2 * side) // step + 1 for side in (self.reach.real, self.reach.imag))
        # One more node on each side, since enlarging repeats the outermost ones.
        x, y = ((np.arange(-1, count + 1) + 0.5) * step for count in (columns, rows))
        sources = self.back(x + 1j * y[:, None] - self.reach) - (0.5 + 0.5j)
        inside = (
            slice(step, step + round(2 * self.reach.imag)),
            slice(step, step + round(2 * self.reach.real)),
        )
        across, down = (
            cv2.resize(part.astype(np.float32), None, fx=step, fy=step)[inside]
            for part in (sources.real, sources.imag)
        )
        flat = np.full(across.shape, beyond, grey.dtype)
        for top, left in itertools.product(*(range(0, side, _TILE) for side in flat.shape)):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            x0, y0 = (max(int(places[tile][::step, ::step].min()) - 2 * step, 0) for places in (across, down))
            if (part := grey[y0 : y0 + 3 * _TILE, x0 : x0 + 3 * _TILE]).size:
                across[tile] -= x0
                down[tile] -= y0
                cv2.remap(part, across[tile], down[tile], cv2.INTER_LINEAR, flat[tile], borderValue=(beyond,))
        return flat


def _robust_fit(terms: np.ndarray, wanted: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """Ridge regression with Cauchy's loss, whose scale narrows as the fit improves.

    The stiffness falls too. Akaike's criterion chooses where to stop, so that a flat page stays flat.
    """
    trust, fits = np.ones(len(wanted)), []
    for scale, stiffness in (
        (6.0, _STIFF),
        (3.0, _STIFF),
        (3.0, _STIFF),
        (3.0, 30.0),
        (2.0, 3.0),
        (1.5, 1.0),
        (1.5, 1.0),
    ):
        trusted = terms.T * trust
        gram, ridge = trusted @ terms, np.where(np.arange(len(penalty)) < 2, 1, stiffness)
        inverse = np.linalg.inv(gram + np.diag(ridge) + penalty)
        weights = inverse @ (trusted @ wanted)
        errors = (terms @ weights - wanted) ** 2
        trust = 1 / (1 + errors / scale**2)
        fits.append((2 * np.log1p(errors / 2).sum() + _WORTH * np.vdot(inverse, gram), weights))
    return min(fits[2:], key=lambda fit: fit[0])[1]
