"""Following a camera that drifts or is knocked, by the corners that a reference picture has.

A *placement* is the 3×3 matrix from the upright picture, in which the user gave the boxes, to a frame's
small copy. Corners are tracked from the last placement (Lucas and Kanade 1981). If that fails, they are
searched for anywhere (ORB: Rublee et al. 2011).
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from digitry.reading.crops import Crop

SIDE = 400
"""The longer side of a frame's small copy."""
CORNERS, FEWEST_CORNERS, CORNER_STRENGTH = 48, 12, 0.002
"""A picture with fewer corners of this strength outside its crops has nothing to be aligned by."""
ALIKE = 0.45
"""From this correlation with the reference, a frame shows the same thing."""
UNLIKE, SPOTS = 20, 0.05
"""A frame differs only in spots if at most this share of its detail is that far from the reference's."""
STILL = 0.1
"""A shift of fewer small pixels is noise."""
DIM = 12
"""Added to the greys before they are divided by their surroundings, so that dark parts stay quiet."""


class Sketch(NamedTuple):
    """A frame's small copy."""

    grey: np.ndarray
    detail: np.ndarray
    """Each grey as a share of its surroundings, 128 for all. The light then hardly matters."""
    shrink: np.ndarray
    """The matrix from the frame to this copy."""


class Match(NamedTuple):
    placement: np.ndarray
    likeness: float
    sharpness: float
    """How much of the reference's finest detail the frame has: about 1, or less if it is blurred."""


def sketch(picture: np.ndarray) -> Sketch:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
    zoom = min(SIDE / max(grey.shape), 1)
    size = max(round(zoom * grey.shape[1]), 1), max(round(zoom * grey.shape[0]), 1)
    across, down = size[0] / grey.shape[1], size[1] / grey.shape[0]
    while grey.shape[1] > 2 * size[0] and grey.shape[0] > 1:  # Halving is far quicker than any other ratio.
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2), interpolation=cv2.INTER_AREA)
    grey = cv2.resize(grey, size)
    lifted = cv2.convertScaleAbs(grey, alpha=1 - DIM / 255, beta=DIM)
    detail = cv2.divide(cv2.GaussianBlur(lifted, (3, 3), 0), cv2.blur(lifted, (15, 15)), scale=128)
    return Sketch(
        grey, detail, np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    )


def square(matrix: np.ndarray) -> np.ndarray:
    return np.vstack([matrix, (0, 0, 1)])


def corners_of(box: Crop, matrix: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.x, box.y, box.x + box.width, box.y + box.height
    return np.array([(left, top, 1), (right, top, 1), (right, bottom, 1), (left, bottom, 1)]) @ matrix[:2].T


class Reference:
    """A frame's sketch, and where the boxes lie in it. What is in `changing` boxes counts for nothing."""

    def __init__(self, seen: Sketch, placement: np.ndarray, changing: Sequence[Crop]) -> None:
        self.sketch, self.placement = seen, placement
        self._mask = np.full_like(seen.grey, 255)
        for box in changing:
            cv2.fillConvexPoly(self._mask, corners_of(box, placement).round().astype(np.int32), (0,))
        self._mask = np.asarray(cv2.erode(self._mask, np.ones((7, 7), np.uint8), borderValue=(0,)))
        strong = cv2.cornerMinEigenVal(seen.detail, 5) > CORNER_STRENGTH
        found = cv2.goodFeaturesToTrack(seen.detail, CORNERS, 0.01, 10, mask=self._mask * strong, blockSize=5)
        self._corners = np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        # Frames are compared round the corners, since the rest may be mostly noise.
        around = np.mgrid[-4:5, -4:5].reshape(2, 1, -1) + self._corners.T[::-1, :, None].astype(int)
        self._patches = np.ravel_multi_index(tuple(around), seen.grey.shape, mode="clip")
        self._detail, self._fine = self._samples(seen.detail)

    @property
    def plain(self) -> bool:
        return len(self._corners) < FEWEST_CORNERS

    def _samples(self, detail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        patches = detail.ravel()[self._patches].astype(np.float32)
        fine = cv2.Laplacian(detail, cv2.CV_16S).ravel()[self._patches].astype(np.float32)
        return patches - patches.mean(1, keepdims=True), fine

    def find(self, seen: Sketch, guess: np.ndarray) -> Match | None:
        """Where the boxes lie in another frame, or None if that shows something else."""
        if self.plain:
            return Match(self.placement, 1, 1)
        for start in (lambda: guess @ np.linalg.inv(self.placement), lambda: self._search(seen)):
            motion = start()
            if motion is not None and (match := self._track(seen, motion)) and match.likeness >= ALIKE:
                return match
        return None

    def mostly_same(self, seen: Sketch, placement: np.ndarray) -> bool:
        """Whether a frame differs only in spots. On a plain panel, all corners may be on changing digits."""
        undone = self._undone(seen, placement @ np.linalg.inv(self.placement))
        changed = np.mean(cv2.absdiff(undone, self.sketch.detail)[self._mask > 0] > UNLIKE)
        ours, theirs = (
            cv2.norm(cv2.Laplacian(each, cv2.CV_16S), mask=self._mask)
            for each in (self.sketch.detail, undone)
        )
        return bool(changed < SPOTS) and 0.5 * ours < theirs < 2 * ours

    def _undone(self, seen: Sketch, motion: np.ndarray) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            seen.detail, motion[:2], self._mask.shape[::-1], flags=flags, borderValue=(128,)
        )

    def _track(self, seen: Sketch, motion: np.ndarray) -> Match | None:
        undone = self._undone(seen, motion)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self.sketch.detail,
            undone,
            self._corners,
            None,
            winSize=(13, 13),
            maxLevel=1,
            criteria=(3, 8, 0.03),
        )
        rest = _similarity(self._corners[found.ravel() > 0], moved.reshape(-1, 2)[found.ravel() > 0], 1)
        if rest is None:
            return None
        if abs(self._corners @ (rest[:2, :2] - np.eye(2)).T + rest[:2, 2]).max() > STILL:
            motion = motion @ rest
            undone = self._undone(seen, motion)
        # Medians over the corners, some of which may be under glare or on a needle.
        detail, fine = self._samples(undone)
        likeness = (detail * self._detail).sum(1) / np.sqrt((detail**2).sum(1) * (self._detail**2).sum(1) + 1)
        sharpness = (fine * self._fine).sum(1) / ((self._fine**2).sum(1) + 1)
        return Match(motion @ self.placement, float(np.median(likeness)), float(np.median(sharpness)))

    @cached_property
    def _features(self) -> tuple[np.ndarray, np.ndarray | None]:
        return _features(self.sketch.detail, self._mask)

    def _search(self, seen: Sketch) -> np.ndarray | None:
        (ours, our_looks), (theirs, their_looks) = self._features, _features(seen.detail, None)
        if our_looks is None or their_looks is None:
            return None
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(our_looks, their_looks)
        return _similarity(
            ours[[pair.queryIdx for pair in pairs]], theirs[[pair.trainIdx for pair in pairs]], 3
        )


def _features(detail: np.ndarray, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    if min(detail.shape) < 32:
        return np.zeros((0, 2)), None
    points, looks = cv2.ORB.create(500, nlevels=3, edgeThreshold=12, fastThreshold=8).detectAndCompute(
        detail, mask
    )
    return np.array([point.pt for point in points], np.float32), looks


def _similarity(first: np.ndarray, second: np.ndarray, tolerance: float) -> np.ndarray | None:
    """The shift, turn and zoom that takes most of the `first` points to the `second`."""
    if len(first) < FEWEST_CORNERS // 2:
        return None
    matrix, agreeing = cv2.estimateAffinePartial2D(first, second, ransacReprojThreshold=tolerance)
    if matrix is None or agreeing.sum() < FEWEST_CORNERS // 2 or not 0.5 < np.hypot(*matrix[0, :2]) < 2:
        return None
    return square(matrix)
