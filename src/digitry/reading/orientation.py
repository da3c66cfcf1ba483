"""Which way a page runs. The detector gives its axis, and the readers say which end comes first."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from digitry.reading.confidence import logistic
from digitry.reading.spots import Spot

LEVEL = math.cos(math.radians(55))
"""The cosine of the greatest tilt at which writing counts as running along the page."""
UPRIGHT = 4.0
"""The logit, before looking, that level writing is the right way up. Turning takes more evidence."""
PLAIN = 7.0
"""The logit at which no more is asked."""
SAMPLE, ROUNDS = 2, 6
"""This many words are read both ways at a time, up to this many times."""
SHORTEST = 2.0
"""In heights. A shorter word says little about its own tilt, or about which way it reads."""

Legibility = Callable[[Sequence[Spot]], list[float]]
"""For each spot, about how many characters can be read clearly in its direction."""


def main_axis(spots: Sequence[Spot]) -> complex:
    """The axis that most of the writing shares, pointing right rather than left."""
    axes = np.array([spot.direction for spot in spots]) ** 2
    weights = np.array([spot.weight for spot in spots])
    trials = np.exp(2j * np.pi * np.arange(24) / 24)
    # A tie goes to the level one: a time stamp up the side does not turn a photo.
    support = ((axes / trials[:, None]).real.clip(0) ** 4 * weights).sum(axis=1) * (1 + 0.3 * trials.real)
    axis = (axes / trials[support.argmax()]).real.clip(0) ** 4 * weights @ axes
    return complex(np.sqrt(axis / abs(axis)))


def _evidence(spots: Sequence[Spot], legibility: Legibility) -> list[float]:
    """For each spot, the logit that it reads in its direction and not the opposite one."""
    both = legibility([*spots, *(spot.facing(-spot.direction) for spot in spots)])
    return [ahead - back for ahead, back in zip(both[: len(spots)], both[len(spots) :], strict=True)]


def page_direction(spots: Sequence[Spot], settled: bool, legibility: Legibility) -> tuple[complex, float]:
    """The way that the page reads, and the probability that it is the opposite. If `settled`, it is level."""
    spots = [spot for spot in spots if not settled or abs(spot.direction.real) > LEVEL]
    axis = main_axis(spots) if spots else 1
    if settled or not spots:
        return axis, 0.0
    along = [aligned(spot, axis) for spot in spots if abs((spot.direction / axis).real) > LEVEL]
    along.sort(key=lambda spot: -spot.weight)
    evidence = UPRIGHT * (axis.real > LEVEL)
    for first in range(0, min(len(along), SAMPLE * ROUNDS), SAMPLE):
        if abs(evidence := evidence + sum(_evidence(along[first : first + SAMPLE], legibility))) > PLAIN:
            break
    return (axis if evidence >= 0 else -axis), logistic(-abs(evidence))


def aligned(spot: Spot, direction: complex) -> Spot:
    """A word of a page that reads in `direction`. A short one takes on some or all of the page's tilt."""
    spot = spot.facing(direction)
    own = min(max(spot.length / spot.height - 1, 0.0) / (SHORTEST - 0.5), 1.0)
    blend = own * spot.direction + (1 - own) * direction
    return spot._replace(direction=blend / abs(blend))


def oriented(spots: Sequence[Spot], direction: complex, doubt: float, legibility: Legibility) -> list[Spot]:
    """Each with its page's `doubt`. One that runs across the page must speak for itself."""
    along = [spot._replace(upside_down=doubt) for spot in spots if (spot.direction / direction).real >= LEVEL]
    across = [
        spot
        for spot in spots
        if (spot.direction / direction).real < LEVEL and spot.length > SHORTEST * spot.height
    ]
    return along + [
        spot._replace(direction=spot.direction * math.copysign(1, own), upside_down=logistic(-abs(own)))
        for spot, own in zip(across, _evidence(across, legibility), strict=True)
    ]
