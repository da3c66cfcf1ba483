"""Which way the writing of a page runs, from what the detector says of each word."""

import math
from collections.abc import Sequence

import numpy as np

from digitry.reading.confidence import logistic
from digitry.reading.spots import Spot

LEVEL = math.cos(math.radians(55))
"""The cosine of the greatest tilt at which writing counts as running along the page."""
UPRIGHT = 3.0
"""The logit, before looking, that level writing is the right way up. Turning takes more evidence."""
SETTLED = 30.0
"""The same once the user has said so, and the most that a page's evidence can come to."""
CHARACTERS_A_VIEW = 2.0
"""The detector judges about this many heights of a word at a time, so a longer one is more evidence."""


def main_axis(spots: Sequence[Spot]) -> complex:
    """The axis that most of the writing shares, pointing right rather than left."""
    axes = np.array([spot.direction for spot in spots]) ** 2
    weights = np.array([spot.weight for spot in spots])
    trials = np.exp(2j * np.pi * np.arange(24) / 24)
    # A tie goes to the level one: a time stamp up the side does not turn a photo.
    support = ((axes / trials[:, None]).real.clip(0) ** 4 * weights).sum(axis=1) * (1 + 0.3 * trials.real)
    axis = (axes / trials[support.argmax()]).real.clip(0) ** 4 * weights @ axes
    return complex(np.sqrt(axis / abs(axis)))


def _evidence(spot: Spot, direction: complex) -> float:
    """The logit that a word reads nearer to `direction` than to the opposite one."""
    views = max(spot.length / spot.height / CHARACTERS_A_VIEW, 0.5) * spot.score**8
    return (spot.heading / spot.facing(direction).direction).real * views


def page_direction(spots: Sequence[Spot], settled: bool) -> tuple[complex, float]:
    """The way that the page reads, and the logit of that. If `settled`, it is about level."""
    spots = [spot for spot in spots if not settled or abs(spot.direction.real) > LEVEL]
    axis = main_axis(spots) if spots else 1
    if settled:
        return axis, SETTLED
    along = [spot for spot in spots if abs((spot.direction / axis).real) > LEVEL]
    evidence = UPRIGHT * axis.real + sum(_evidence(spot, axis) for spot in along)
    return (axis if evidence >= 0 else -axis), min(abs(evidence), SETTLED)


def oriented(spot: Spot, direction: complex, evidence: float) -> Spot:
    """A word of a page that reads in `direction`. One that runs across the page must speak for itself."""
    spot = spot.facing(direction)
    # A character or two say little about their tilt, so they take on some or all of the page's.
    own = min(max(spot.length / spot.height - 1, 0.0) / 1.5, 1.0)
    blend = own * spot.direction + (1 - own) * direction
    spot = spot._replace(direction=blend / abs(blend))
    if (spot.direction / direction).real < LEVEL:
        evidence = _evidence(spot, spot.direction)
    return spot._replace(
        direction=spot.direction * math.copysign(1, evidence), upside_down=logistic(-abs(evidence))
    )
