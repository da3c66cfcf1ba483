"""Where to look next. A first look measures the digits, and further ones are framed to suit them."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np

from digitry.imaging.lines import BREAK, HEIGHT, LETTERS, RAISED, SIGNS, STRIDE, Window, find_writing
from digitry.reading.frames import Layout
from digitry.reading.spelling import Spelling, spell, spellings_of

PLAIN, DECISIVE = 0.85, 1.4
"""Looking ends once a text's probability is this far ahead of the rest: in one look, or summed over more."""
DOUBTFUL, LOST = 0.5, 0.15
"""Under the first, another polarity and width are tried. Under the second, the framing is not trusted."""
HOPELESS = 0.5
"""A spot whose characters are each less certain than this gets no second look."""
USUAL_LENGTH = 7
SQUEEZE = 0.6
REACH = 2.5
"""How far a closer look reaches to each side of the digits seen so far, in their heights."""
SMALL, IDEAL = 17.0, 22.5
"""Heights of digits in a view, in rows: below the first, a closer look is taken, which aims at the second."""
TINY = 11.0
PITCH = (12.0, 20.0)
"""The columns from one digit to the next at which the network reads best."""
# Each further view has its own height of digits and its own stretch.
VARIATIONS = ((19.0, 1.15), (26.0, 0.8), (25.0, 1.1), (20.5, 0.85))
_SMALL = SIGNS + BREAK + RAISED + "°'\""
_WORDS = re.compile(rf"[^\w ]* ?{LETTERS}[^\w]*")
_NOTHING = Spelling(0.0, ())


@dataclass
class Look:
    """What a network made of one window. Each array has a row for each frame."""

    window: Window
    spellings: dict[str, Spelling]
    chances: np.ndarray
    """Of each class. They are kept, so that the view can be spelt again under a pattern."""
    middles: np.ndarray
    heights: np.ndarray
    """The row of the writing's middle, and the height of its digits."""
    rolls: np.ndarray
    rolled: bool
    traits: np.ndarray

    def spelt(self, layout: Layout, may_start: Callable[[str], bool] | None = None) -> dict[str, Spelling]:
        """What a number reader's frames spell, worked out afresh."""
        (texts,) = spell(self.chances[None], layout.characters, may_start)
        return spellings_of(texts, self.rolls if self.rolled else None)

    @cached_property
    def best(self) -> tuple[str, Spelling]:
        return max(self.spellings.items(), key=lambda item: item[1].probability, default=("", _NOTHING))

    @property
    def certainty(self) -> float:
        return self.best[1].probability

    @property
    def clarity(self) -> float:
        """The certainty a character, by which a long text can be weighed against a short one."""
        return self.certainty ** (1 / len(self.best[0])) if self.best[0] else 0.0

    @property
    def trust(self) -> float:
        """The certainty of `USUAL_LENGTH` characters at most, by which its framing is judged."""
        return self.certainty ** (USUAL_LENGTH / max(len(self.best[0]), USUAL_LENGTH))

    @property
    def legible(self) -> float:
        """About how many characters it reads clearly."""
        return sum(map(str.isalnum, self.best[0])) * self.clarity

    @cached_property
    def _found(self) -> tuple[str, Spelling]:
        """The likeliest text that has a digit or a letter."""
        found = (
            item for item in self.spellings.items() if item[0].strip(_SMALL) and item[1].probability > 0.005
        )
        return max(found, key=lambda item: item[1].probability, default=("", _NOTHING))

    @cached_property
    def digits(self) -> list[int]:
        """The frames of that text's digits or letters."""
        text, spelling = self._found
        return [
            frame for character, frame in zip(text, spelling.frames, strict=True) if character not in _SMALL
        ]

    @cached_property
    def height(self) -> float:
        """Of the digits, in rows of the view; 0 if there are none."""
        return median(self.heights[self.digits].tolist()) if self.digits else 0.0

    @cached_property
    def line(self) -> tuple[float, float]:
        """The digits' middle row at the view's left edge, and its change a column: a least-squares fit."""
        first, last = self.digits[0], self.digits[-1]
        rows = self.middles[first : last + 1]
        offsets = np.arange(len(rows)) - (len(rows) - 1) / 2
        # A few digits say little about a tilt, so the fit is drawn towards level.
        slope = float(offsets @ rows / (offsets @ offsets + 60)) / STRIDE
        return float(rows.sum()) / len(rows) - slope * STRIDE * (first + last + 1) / 2, slope

    @property
    def pitch(self) -> float | None:
        """Columns from one digit to the next."""
        steps = sorted(after - before for before, after in pairwise(self.digits))
        return STRIDE * (steps[len(steps) // 2] + steps[(len(steps) - 1) // 2]) / 2 if steps else None

    @property
    def well_framed(self) -> bool:
        return self.height >= SMALL and abs(self.line[1]) * STRIDE * (self.digits[-1] - self.digits[0]) < 5

    def closer(
        self, shape: tuple[int, ...], rows: float = IDEAL, stretch: float = 1.0, pad: float = 0.0
    ) -> Window:
        """A window in which these digits would be level and `rows` tall.

        It reaches past the picture's top and bottom by at most the share `pad` of the picture's height.
        """
        old, (start, slope), (text, (_, frames, _, _)) = self.window, self.line, self._found
        across, down = (old.right - old.left) / old.columns, old.height / HEIGHT
        tall = self.height * down
        first, last = (old.left + across * STRIDE * (frames[end] + 0.5) for end in (0, -1))
        # A run of letters has one frame, however long it is.
        left = 0 if text[0] == LETTERS else max(first - REACH * tall, 0)
        right = shape[1] if text[-1] == LETTERS else min(last + REACH * tall, shape[1])
        left = min(left, right - 1)
        column = ((left + right) / 2 - old.left) / across
        middle = old.place(column, start + slope * column)[1]
        height = min(tall * HEIGHT / rows, shape[0] * (1 + pad))
        spare = shape[0] * pad / 2 + 0.1 * max(0.0, min(height, shape[0] - height))
        middle = min(max(middle, height / 2 - spare), shape[0] - height / 2 + spare)
        natural = 1.0
        if self.pitch and LETTERS not in text:
            pitch = self.pitch * across * HEIGHT / height
            natural = min(max(min(max(pitch, PITCH[0]), PITCH[1]) / pitch, 0.55), 1.6)
        tilt = old.slope + slope * down / across
        return Window(left, right, middle, height, tilt * (abs(tilt) > 0.015), natural * stretch, old.inverse)


class Effort(Enum):
    """How many looks a picture is worth."""

    GLANCE = "one"
    FRAMED = "its writing fills it, so only other framings of a promising first look"
    FULL = "as many as it takes, the search for its writing included"


def examine(
    grey: np.ndarray, stretch: float, further: int, effort: Effort
) -> Generator[list[Window], list[Look], list[Look]]:
    """Yield windows, be sent a look through each, and in the end return the looks that get a vote.

    Up to `further` views follow the one that frames the writing. It is written as a generator, so that the
    views of many pictures can go through the network at once.
    """
    (look,) = yield [Window.whole(grey.shape)._replace(stretch=stretch)]
    if effort is Effort.FULL:
        look = yield from _frame(grey, look, stretch)
    elif effort is Effort.GLANCE or look.clarity < HOPELESS or not any(map(str.isalnum, look.best[0])):
        return [look]
    looks = [look]
    for rows, wider in VARIATIONS[:further] if look.digits else ():
        if _lead(looks) >= (DECISIVE if looks[1:] else PLAIN):
            break
        looks += yield [look.closer(grey.shape, rows, wider * stretch, pad=0.2)]
    return looks


def _frame(grey: np.ndarray, look: Look, stretch: float) -> Generator[list[Window], list[Look], Look]:
    """From a first look to one in which the writing is level, of a good size and in its right tone."""
    if look.height < TINY or look.trust < LOST or not look.best[0]:
        look = yield from _search(grey, look)
    rescued = not look.digits or look.trust < (DOUBTFUL if look.window.columns > 4 * HEIGHT else LOST)
    if rescued:
        look = yield from _rescue(look)
    for _ in range(2):
        if look.digits and not look.well_framed:
            (look,) = yield [look.closer(grey.shape, stretch=stretch)]
    if not rescued and look.trust < DOUBTFUL:
        look = yield from _rescue(look)
    return look


def _lead(looks: list[Look]) -> float:
    votes: dict[str, float] = {}
    for look in looks:
        for text, spelling in look.spellings.items():
            gist = _WORDS.sub("", text)  # More looks by the number reader would spell no letters.
            votes[gist] = votes.get(gist, 0.0) + spelling.probability
    *_, second, first = sorted([0.0, 0.0, *votes.values()])
    return first - second


def _rescue(look: Look) -> Generator[list[Window], list[Look], Look]:
    """The ink may be the other tone, or the digits far wider or narrower than usual."""
    window = look.window
    # Squeezing characters that stand close hides the thin ones, and the rest then looks certain.
    crowded = (
        any(after - before < 3 for before, after in pairwise(look.best[1].frames)) and look.certainty > LOST
    )
    stretch = 1 / SQUEEZE if crowded and window.columns < 2 * HEIGHT else SQUEEZE
    others = yield [window._replace(inverse=True), window._replace(stretch=stretch * window.stretch)]
    found = max(others, key=lambda other: other.clarity)
    if look.best[0]:
        return found if found.clarity > look.clarity else look
    # To overrule a look that saw nothing takes more than a guess.
    return found if found.best[0] and found.certainty > max(DOUBTFUL, look.certainty - 0.05) else look


def _search(grey: np.ndarray, first: Look) -> Generator[list[Window], list[Look], Look]:
    """Digits may be too small for a look at the whole picture, so look where the ink is."""
    window = find_writing(grey)
    if window is None or (
        window.height > 0.8 * grey.shape[0] and window.right - window.left > grey.shape[1] / 2
    ):
        return first
    if not first.digits and window.height > grey.shape[0] / 2:  # large enough to have been seen: a word
        return first
    (look,) = yield [window]
    if first.height >= TINY:
        return look if look.legible > first.legible else first
    return look if look.digits or look.certainty > first.certainty or not first.digits else first
