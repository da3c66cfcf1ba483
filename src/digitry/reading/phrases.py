"""From the detector's words to the patches that the reader is shown."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from digitry.reading.words import Word, groups, joined, pairs

PATCH_ROWS, PATCH_HEIGHT, PATCH_MARGIN = 40, 1.35, 0.45
"""A patch has this many rows for this many heights of its word, and this margin at each end."""
REACH = 0.7
"""The most prominent phrases get up to this many heights more."""
SPACE = 0.8
"""Words that are less than this many heights apart are read together."""
WORTH_READING, NUMERIC = 0.15, 0.5
"""How much a word must look like a number to be read, and for the reader's confidence to stand unchanged."""


def main_direction(words: Sequence[Word]) -> complex:
    """The axis that most of the writing shares, pointing right rather than left."""
    axes = np.array([word.direction for word in words]) ** 2
    weights = np.array([word.weight for word in words])
    trials = np.exp(2j * np.pi * np.arange(24) / 24)
    # A tie goes to the level one: a time stamp up the side does not turn a photo.
    support = ((axes / trials[:, None]).real.clip(0) ** 4 * weights).sum(axis=1) * (1 + 0.3 * trials.real)
    axis = (axes / trials[support.argmax()]).real.clip(0) ** 4 * weights @ axes
    return complex(np.sqrt(axis / abs(axis)))


def aligned(word: Word, direction: complex) -> Word:
    """A character or two say little about their tilt, so they take on some or all of the page's."""
    word = word.facing(direction)
    own = min(max(word.length / word.height - 1, 0.0) / 1.5, 1.0)
    blend = own * word.direction + (1 - own) * direction
    return word._replace(direction=blend / abs(blend))


def join_phrases(words: list[Word]) -> list[Word]:
    """Join the pieces of a number. Words that are plainly letters stay apart, and so are never read."""
    near = pairs(words, SPACE)
    numeric = np.array([word.numeric >= WORTH_READING for word in words])
    reach = np.where(numeric[near.first] & numeric[near.second], SPACE, 0.1)
    linked = (near.gap < reach) & (near.drop < 0.35) & (near.ratio > 0.6) & near.parallel
    # A small, raised character at the end of a word is a power or a footnote, as in m³.
    power = (near.gap < 0.25) & (near.drop > 0.15) & (near.drop < 0.9)
    powers = {
        id(words[small])
        for large, small in zip(near.first[power].tolist(), near.second[power].tolist(), strict=True)
        if _is_power(words[small], words[large])
    }
    phrases = (joined(group) for group in groups(words, near.first[linked], near.second[linked]))
    return [phrase for phrase in phrases if id(phrase) not in powers]


def lengthened(phrase: Word, others: Sequence[Word]) -> Word:
    """Reach further at each end where no word stands, for a faint first digit or the lone 1 of a display."""
    before = after = REACH * phrase.height
    for other in others:
        apart = (other.centre - phrase.centre) / phrase.direction
        gap = abs(apart.real) - (phrase.length + other.length) / 2
        if (
            abs(apart.imag) < 0.7 * phrase.height
            and gap > -0.5 * phrase.height
            and other.height > 0.5 * phrase.height
        ):
            room = max(gap - (PATCH_MARGIN + 0.1) * phrase.height, 0)
            before, after = (min(before, room), after) if apart.real < 0 else (before, min(after, room))
    return phrase._replace(
        centre=phrase.centre + phrase.direction * (after - before) / 2, length=phrase.length + before + after
    )


def _is_power(small: Word, large: Word) -> bool:
    apart = (small.centre - large.centre) / large.direction
    smaller = small.height < 0.75 * large.height or (
        large.length < 2.5 * large.height and large.numeric < NUMERIC
    )
    raised = apart.real > large.length / 2 - small.height and apart.imag < 0
    return smaller and raised and small.length < 1.3 * small.height


def cut_patch(levels: Sequence[np.ndarray], word: Word) -> tuple[np.ndarray, complex, complex]:
    """A level picture of a word, with the place of its top left corner and the step of one of its columns."""
    size = word.height * PATCH_HEIGHT / PATCH_ROWS
    origin, step = complex(word.corners(PATCH_MARGIN, (PATCH_HEIGHT - 1) / 2)[0]), word.direction * size
    columns = min(math.ceil((word.length + 2 * PATCH_MARGIN * word.height) / size), 32_000)
    number = min(max(math.floor(math.log2(size) + 0.4), 0), len(levels) - 1)
    first, across = (origin + step * (0.5 + 0.5j)) / 2**number - (0.5 + 0.5j), step / 2**number
    # OpenCV warps no picture with a side of over 32,767 pixels, so it gets only the part that matters.
    reach = first + across * np.array([0, columns, 1j * PATCH_ROWS, columns + 1j * PATCH_ROWS])
    grey = levels[number]
    left, top = (
        min(max(int(part.min()) - 2, 0), side - 1)
        for part, side in ((reach.real, grey.shape[1]), (reach.imag, grey.shape[0]))
    )
    part = grey[top : max(int(reach.imag.max()), top) + 3, left : max(int(reach.real.max()), left) + 3]
    matrix = np.array(
        [[across.real, -across.imag, first.real - left], [across.imag, across.real, first.imag - top]]
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return (
        cv2.warpAffine(part, matrix, (columns, PATCH_ROWS), flags=flags, borderMode=cv2.BORDER_REPLICATE),
        origin,
        step,
    )
