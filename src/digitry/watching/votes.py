"""Several frames of an unchanged display vote."""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np

from digitry.reading.meter import wheel_digits
from digitry.reading.results import Number

VOTERS = 5
PIXELS = 6000
"""Displays are compared at about this size, which keeps a point or one segment and averages out noise."""
CHANGED = 0.2
"""A display has changed once any spot differs by this share of its contrast."""

Numbers = tuple[Number, ...]


class Ballot:
    """The latest readings of one display, since it last changed."""

    def __init__(self) -> None:
        self._first = np.zeros(0)
        self._votes: deque[Numbers] = deque(maxlen=VOTERS)

    def vote(self, picture: np.ndarray, numbers: Numbers) -> Numbers:
        """What the frames so far say together, given the newest RGB `picture` and its own reading.

        They can settle a frame's doubt, and can take away its certainty. They never overrule a sure frame
        and stay sure, since a change may have been too small to notice.
        """
        look = _look(picture)
        if look.shape != self._first.shape or cv2.norm(look, self._first, cv2.NORM_INF) > CHANGED:
            self._first = look
            self._votes.clear()
        self._votes.append(numbers)
        camps = ([vote for vote in self._votes if _agree(vote, one)] for one in reversed(self._votes))
        agreeing = max(camps, key=len)
        count, own = len(agreeing), agreeing[-1] is numbers
        if not any(number.text for number in agreeing[-1]) or (
            own and 2 * count > len(self._votes) and _sure(numbers)
        ):
            return numbers
        sure = [vote for vote in agreeing if _sure(vote)]
        carried = 2 * len(sure) > len(self._votes) and not _sure(numbers)
        if not carried and own and count == len(self._votes):
            return numbers
        return tuple(
            replace(
                number,
                sure=carried,
                confidence=round(sum(v[n].confidence for v in agreeing) / len(self._votes), 4),
            )
            for n, number in enumerate((sure or agreeing)[-1])
        )


def _agree(first: Numbers, second: Numbers) -> bool:
    return len(first) == len(second) and all(map(_same, first, second))


def _same(first: Number, second: Number) -> bool:
    """A wheel that stands between two digits may be named either."""
    if first.position is None or second.position is None or (shown := wheel_digits(first)) is None:
        return first.text == second.text
    return abs(first.position - second.position) * 10 ** shown[1] < 0.5


def _sure(numbers: Numbers) -> bool:
    return bool(numbers) and all(number.sure for number in numbers)


def _look(picture: np.ndarray) -> np.ndarray:
    """Greys about their mean, as shares of the contrast."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    while grey.size > 4 * PIXELS and min(grey.shape) > 1:
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2), interpolation=cv2.INTER_AREA)
    smooth = cv2.blur(grey.astype(np.float32), (3, 3))
    return (smooth - smooth.mean()) / (np.ptp(smooth) + 1)
