"""From the detector's cells to the rules of a page."""

from collections.abc import Iterator

import cv2
import numpy as np

from digitry.reading.detector_io import CELL
from digitry.reading.spots import probabilities

ON_A_RULE = -0.8
"""The logit from which a cell is on one. A rule between two cells gives each about a half."""
SHORTEST, STEP = 6, 6
"""In cells: the least length of a rule, and the distance between the points that are given of it."""


def trace_rules(logits: np.ndarray, scale: float) -> list[np.ndarray]:
    """Each rule as complex points along it, from the `RULES` outputs of a picture `scale` times too small."""
    level = (x + 1j * y for x, y in _traced(logits[..., 0]))
    upright = (x + 1j * y for y, x in _traced(logits[..., 1].T))
    return [(points + (0.5 + 0.5j)) * CELL * scale for points in (*level, *upright)]


def _traced(logits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The columns and the rows of points along each rule that runs across."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        np.ascontiguousarray(logits > ON_A_RULE).view(np.uint8)
    )
    for label, (left, top, width, height, _) in enumerate(stats.tolist()):
        if label and width >= SHORTEST:
            box = slice(top, top + height), slice(left, left + width)
            weights = probabilities(logits[box]) * (labels[box] == label)
            rows = top + (weights * np.arange(height)[:, None]).sum(axis=0) / weights.sum(axis=0)
            columns = np.linspace(0, width - 1, width // STEP + 1).round().astype(int)
            yield left + columns, cv2.blur(rows[None], (STEP, 1), borderType=cv2.BORDER_REPLICATE)[0, columns]
