"""A pen that draws paths, and the tracing that turns a printed glyph into a path.

A path is an (n, 2) float array of x and y, with y pointing down. A row of NaN lifts the pen and ends every
stroke, so paths are moved and scaled by plain arithmetic, and joined with `np.concatenate`.
"""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from digitry.engine.jit import jit

PenPath: TypeAlias = np.ndarray
LIFT = np.full((1, 2), np.nan)


@dataclass(frozen=True)
class Pen:
    """How a line looks. Every share runs from 0, a perfectly even line, to 1."""

    width: float = 2.0
    """In pixels."""
    swell: float = 0.0
    """How far the width varies along the line."""
    fade: float = 0.0
    """How far the darkness varies along the line."""
    skip: float = 0.0
    """The share of the line where the pen leaves no ink."""
    chisel: float = 0.0
    """How much thinner strokes are in one direction, as from a broad nib or a brush."""

    @classmethod
    def random(cls, width: float, rng: np.random.Generator) -> "Pen":
        """A ballpoint, pencil, felt pen or nib of about that width."""
        swell, fade, skip, chisel = rng.random(4).tolist()
        return cls(
            width, 0.4 * swell, 0.6 * fade**2, max(0.0, 0.6 * (skip - 0.8)), max(0.0, 2 * (chisel - 0.7))
        )

    def draw(self, canvas: np.ndarray, path: PenPath, rng: np.random.Generator) -> None:
        """Ink `path`, given in pixels, onto a float32 `canvas` on which 0 is paper and 1 is full ink."""
        points = np.ascontiguousarray(path, np.float64).reshape(-1, 2)
        _draw(canvas, points, float(self.width), self.swell, self.fade, self.skip, self.chisel, rng.random(8))


@jit
def _draw(
    canvas: np.ndarray,
    path: np.ndarray,
    width: float,
    swell: float,
    fade: float,
    skip: float,
    chisel: float,
    luck: np.ndarray,
) -> None:
    """Draw each step of the path as a capsule, whose edge is smoothed by the distance from its axis."""
    rows, columns = canvas.shape
    nib_x, nib_y = np.cos(np.pi * luck[0]), np.sin(np.pi * luck[0])
    for i in range(len(path) - 1):
        x0, y0 = path[i, 0], path[i, 1]
        dx, dy = path[i + 1, 0] - x0, path[i + 1, 1] - y0
        if not np.isfinite(dx + dy):
            continue
        pressure = np.sin(i * (0.08 + 0.25 * luck[1]) + 7 * luck[2])
        flow = 0.5 + 0.5 * np.sin(i * (0.1 + 0.4 * luck[3]) + 7 * luck[4])
        if (i * (0.03 + 0.07 * luck[5]) + luck[6]) % 1 < skip and dx * dx + dy * dy > 0:
            continue
        length = dx * dx + dy * dy + 1e-9
        radius = 0.5 * width * (1 + swell * pressure) * (1 - chisel * (dx * nib_x + dy * nib_y) ** 2 / length)
        darkness = (1 - fade * flow) * min(1.0, 2 * radius)  # a line under a pixel wide is paler instead
        reach = max(radius, 0.5) + 0.5
        top, bottom = max(min(y0, y0 + dy) - reach + 1, 0), min(max(y0, y0 + dy) + reach + 1, rows)
        left, right = max(min(x0, x0 + dx) - reach + 1, 0), min(max(x0, x0 + dx) + reach + 1, columns)
        for y in range(int(top), int(bottom)):
            for x in range(int(left), int(right)):
                along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / length))
                distance = np.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                canvas[y, x] = max(canvas[y, x], darkness * min(1.0, reach - distance))


def bounds(path: PenPath) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest (x, y) of a path."""
    axes = path.T.copy()  # NumPy is several times quicker along rows
    return np.fmin.reduce(axes, axis=1), np.fmax.reduce(axes, axis=1)


def trace(ink: np.ndarray) -> PenPath:
    """The middle lines of the strokes in a uint8 picture of ink, in pixels, without the spurs of corners."""
    from skimage.morphology import skeletonize

    solid = np.pad(ink > ink.max() / 2.5, 1)
    depth = cv2.distanceTransform(solid.astype(np.uint8), cv2.DIST_L2, 3)
    pixels = {(int(x), int(y)) for y, x in np.argwhere(skeletonize(solid))}
    links = {pixel: _neighbours(pixel, pixels) for pixel in sorted(pixels)}
    degree = {pixel: len(others) for pixel, others in links.items()}
    strokes = [[pixel, pixel] for pixel in links if degree[pixel] == 0]
    # Ends and forks come first, so that only closed loops start in the middle of a line.
    for start in sorted(links, key=lambda pixel: degree[pixel] == 2):
        while links[start]:
            stroke = [start]
            while links[stroke[-1]] and (len(stroke) == 1 or degree[stroke[-1]] == 2):
                stroke.append(links[stroke[-1]].pop())
                links[stroke[-1]].remove(stroke[-2])
            tip, (x, y) = sorted((stroke[0], stroke[-1]), key=degree.__getitem__)
            if not (degree[tip] == 1 and degree[x, y] > 2 and len(stroke) < 1.3 * depth[y, x]):
                strokes.append(stroke)
    strokes = strokes or [[pixel, pixel] for pixel in sorted(pixels)]
    return np.concatenate([part for stroke in strokes for part in (_smooth(stroke) - 1, LIFT)])


def _neighbours(pixel: tuple[int, int], pixels: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Adjacent pixels of a skeleton. A diagonal step counts unless two straight ones replace it."""
    x, y = pixel
    straight = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
    corners = [(x + i, y + j) for i in (-1, 1) for j in (-1, 1)]
    diagonal = [(i, j) for i, j in corners if (i, y) not in pixels and (x, j) not in pixels]
    return [other for other in straight + diagonal if other in pixels]


def _smooth(stroke: list[tuple[int, int]]) -> np.ndarray:
    """Round off the pixel steps and keep every third point, with both ends where they were."""
    points = np.array(stroke, float)
    points[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
    return np.concatenate([points[:-1:3], points[-1:]])
