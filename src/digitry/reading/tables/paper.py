"""Rules that part no cells: the squares of squared paper, and the boxes that hold a digit each."""

import cv2
import numpy as np

SQUARE = 2.5
"""In heights of the writing, the widest square or box."""
TALLEST_BOX = 3.2
CUT_UP = 0.4
"""The share of its numbers that squared paper cuts."""
SAMPLE, WIDEST_GAP = 200, 1.5


def is_squared(numbers: np.ndarray, rules: np.ndarray, height: float) -> bool:
    """Whether upright rules go through many of these boxes, one close after another."""
    upright = rules[rules[:, 0] == rules[:, 2]]
    cut = []
    for left, top, right, _ in numbers[:: len(numbers) // SAMPLE + 1].tolist():
        # Within a word, a faint rule is often lost, so they are looked for just above it.
        level = upright[(upright[:, 1] <= top - 0.6 * height) & (upright[:, 3] > top - 0.6 * height), 0]
        within = (level > left + height / 3) & (level < right - height / 3)
        near = (level > left - SQUARE * height) & (level < right + SQUARE * height)
        cut.append(
            within.any() and near.sum() > 2 and np.median(np.diff(np.sort(level[near]))) < SQUARE * height
        )
    return bool(cut) and bool(np.mean(cut) > CUT_UP)


def unboxed(
    words: np.ndarray, numeric: np.ndarray, rules: np.ndarray, inked: np.ndarray, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """The words and the rules, as if digits in a row of boxes touched and had no walls.

    Unlike a table's rules, the wall of a box does not run on to the next row. `inked` is a mask of the page.
    """
    upright = np.flatnonzero(rules[:, 0] == rules[:, 2])
    x, top, _, bottom = (rules[upright].T / (height / 4)).round().astype(int).clip(0)
    drawn = np.zeros((bottom.max(initial=0) + 1, x.max(initial=0) + 1), np.uint8)
    for own in zip(x.tolist(), top.tolist(), bottom.tolist(), strict=True):
        drawn[own[1] : own[2] + 1, own[0]] = 1
    _, labels, stats, _ = cv2.connectedComponentsWithStats(drawn)
    long = np.zeros(len(rules), bool)
    long[upright] = stats[labels[top, x], cv2.CC_STAT_HEIGHT] >= 4 * TALLEST_BOX
    through, middles = rules[long], words[:, [1, 3]].mean(axis=1)
    words, gone = words.copy(), np.zeros(len(rules), bool)
    lone = np.flatnonzero(numeric & (words[:, 2] - words[:, 0] < 1.2 * height))
    for word in lone.tolist():
        down = middles[word]
        level = np.flatnonzero(numeric & (abs(middles - down) < height / 2))
        for first, second in (pair for other in level.tolist() for pair in ((word, other), (other, word))):
            start, end = words[first, 2], words[second, 0]
            if not 0 < end - start < WIDEST_GAP * height or min(start, down - height) < 0:
                continue
            between = inked[
                round(down - 0.7 * height) : round(down + 0.7 * height), int(start) : int(end) + 1
            ]
            ruled = (through[:, 0] > start - height / 3) & (through[:, 0] < end + height / 3)
            if between.all(axis=0).any() and not (ruled & (abs(through[:, 1] - down) < 3 * height)).any():
                words[first, 2] = end
                reach = np.array([SQUARE, TALLEST_BOX / 2]) * height
                gone |= (abs((rules[:, :2] + rules[:, 2:]) / 2 - (end, down)) < reach).all(axis=1)
    return words, rules[long | ~gone]
