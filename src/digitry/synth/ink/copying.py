"""Copying a font's skeleton as a hand would: the main source of variety where there is no stroke font."""

import numpy as np

from digitry.engine.jit import jit
from digitry.synth.ink.pen import LIFT, PenPath, bounds

_STEP = 0.07  # about the distance between the points of a traced path, in glyph sizes


def loosen(path: PenPath, rng: np.random.Generator) -> PenPath:
    """A traced path, scaled to about one unit, with a writer's liberties taken.

    Strokes miss each other a little, free ends run on or stop short, small loops swell or close, and fine
    curls are smoothed away.
    """
    low, high = bounds(path)
    scaled = (path - low) / max(*(high - low).tolist(), 0.3)
    lifts = np.flatnonzero(np.isnan(path[:, 0]))
    slip, reach, haste = rng.random(3).tolist()
    return _loosen(
        scaled, lifts, rng.standard_normal((len(lifts), 9)), 0.03 * slip, 0.2 * reach, int(7 * haste**2)
    )


def curl(path: PenPath, rng: np.random.Generator) -> PenPath:
    """Sometimes let one of the longer strokes run on into a curl, as a pen does when it starts or ends."""
    lifts = np.flatnonzero(np.isnan(path[:, 0]))
    starts = np.r_[0, lifts[:-1] + 1]
    long = np.flatnonzero(lifts - starts > 8)
    chance, which, size, sweep = rng.random(4).tolist()
    if chance > 0.25 or not len(long):
        return path
    stroke = long[int(which * len(long))]
    points = path[starts[stroke] : lifts[stroke]][:: 1 if chance < 0.125 else -1] @ (1, 1j)
    heading, before = points[-1] - points[-4], points[-4] - points[-7]
    way = 1 if (heading * before.conjugate()).imag > 0 else -1  # it goes on turning the way it was
    spoke = -1j * way * np.exp(1j * np.angle(heading)) * (0.05 + 0.1 * size)
    arc = points[-1] + spoke * (np.exp(1j * way * np.linspace(0, 1.5 + 3.5 * sweep, 9)) - 1)
    return np.concatenate([path, np.c_[arc.real, arc.imag], LIFT])


def hook(path: PenPath, rng: np.random.Generator) -> PenPath:
    """Sometimes add the flick that a pen makes as it lands or leaves."""
    if rng.random() > 0.2:
        return path
    end = path[-2 * int(rng.random() < 0.5)]
    return np.concatenate([path, [end, end + rng.normal(0, 0.075, 2)], LIFT])


def length(path: PenPath) -> float:
    """How far the pen travels while it is down."""
    return float(np.nansum(np.hypot(*np.diff(path, axis=0).T)))


@jit
def _loosen(
    path: np.ndarray, lifts: np.ndarray, noise: np.ndarray, slip: float, reach: float, smoothing: int
) -> np.ndarray:
    loose = np.full((len(path) + 2 * len(lifts), 2), np.nan)
    size = first = 0
    for stroke, lift in enumerate(lifts):
        last, luck = lift - 1, noise[stroke]
        closed = path[first, 0] == path[last, 0] and path[first, 1] == path[last, 1]
        heads = tails = 0  # how many points of the path lie on either end
        for i in range(len(path)):
            heads += path[i, 0] == path[first, 0] and path[i, 1] == path[first, 1]
            tails += path[i, 0] == path[last, 0] and path[i, 1] == path[last, 1]
        long = last - first > 2
        before = reach * luck[2] if long and heads == 1 + closed else 0.0
        after = reach * luck[3] if long and tails == 1 + closed else 0.0
        swell = np.exp(0.35 * luck[4] - 0.1) if closed and heads > 2 and last - first < 22 else 1.0
        skipped = min(int(max(-before, 0.0) / _STEP), (last - first) // 4)
        dropped = min(int(max(-after, 0.0) / _STEP), (last - first) // 4)
        start, stop = size + 1, size + 1 + last - first - skipped - dropped
        for axis in range(2):
            line = loose[:, axis]
            for i in range(start, stop + 1):
                offset = path[first + skipped + i - start, axis] - path[first, axis]
                line[i] = path[first, axis] + swell * offset + slip * luck[axis]
            for _ in range(smoothing):
                for i in range(start + 1, stop):
                    line[i] = (line[i - 1] + 2 * line[i] + line[i + 1]) / 4
            backward = (line[start] - line[min(start + 2, stop)]) / (2 * _STEP) + 0.4 * luck[5 + axis]
            onward = (line[stop] - line[max(stop - 2, start)]) / (2 * _STEP) + 0.4 * luck[7 + axis]
            line[start - 1] = line[start] + max(before, 0.0) * backward
            line[stop + 1] = line[stop] + max(after, 0.0) * onward
        size, first = stop + 3, lift + 1
    return loose[:size]
