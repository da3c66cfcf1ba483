"""The built-in stroke font: digits and signs as a pen would write them, with no font installed."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline

from digitry.synth.ink.pen import LIFT, PenPath, bounds
from digitry.synth.ink.stroke_forms import FORMS

CHARACTERS = "".join(FORMS)
_CELL = np.array([0.068, 0.1])  # one step of the forms' grid, in digit heights
_STEP = 0.7  # between the points of a path, on the grid


@dataclass(frozen=True)
class _Form:
    points: np.ndarray
    """(k, 2), on the grid."""
    outward: np.ndarray
    """(k, 2): at a stroke's free end, the direction in which the pen may overshoot; elsewhere zero."""
    spline: np.ndarray
    """(n, k). A spline is linear in its points, so `spline @ points` is the path."""
    corners: np.ndarray
    """The same for a path that is nearly straight between the points."""


def write(character: str, rng: np.random.Generator, form: int | None = None, care: float = 0.5) -> PenPath:
    """One writer's `character` as a path in digit heights: x starts at 0, a digit spans y = 0 to 1.

    The same `form` (any whole number) gives the same way of writing it, as one person would along a line.
    `care` runs from 0, a scrawl, to 1, the form exactly.
    """
    forms = _choices(character)
    number = int(rng.integers(1 << 30)) if form is None else form
    choices = forms[number % len(forms)]
    shape = _parse(choices[number // len(forms) % len(choices)])
    tremor = (1 - care) * (1 if character.isdigit() else 0.25)
    noise = rng.standard_normal((len(shape.points), 3)) * tremor
    points = shape.points + noise[:, :2] + shape.outward * noise[:, 2:]
    # Writers differ in where they put a digit's waist, and some turn corners where others make curves.
    waist, stiffness = rng.random(2).tolist()
    points[:, 1] += 4 * tremor * (waist - 0.5) * np.sin(points[:, 1] * (np.pi / 10))
    path = (shape.corners if stiffness < 0.25 * tremor else shape.spline) @ (points * _CELL)
    path[:, 0] -= bounds(path)[0][0]
    return path


def scribble(rng: np.random.Generator) -> PenPath:
    """A round or angular tangle, zigzag, coil or hatching, a unit across. It is too busy for a glyph."""
    kind, turns = rng.integers(5), int(rng.integers(7, 16))
    if kind == 0:
        path = CubicSpline(np.arange(turns + 3), rng.random((turns + 3, 2)))(np.arange(0, turns + 2, 0.2))
    elif kind == 1:
        path = np.c_[np.linspace(0, 1, turns + 2), np.arange(turns + 2) % 2] + rng.normal(
            0, 0.08, (turns + 2, 2)
        )
    elif kind == 2:
        time = np.linspace(0, 1, 8 * turns)[:, None]
        coil = np.sin(time * (turns + 3) * 2.5 + [0, np.pi / 2]) * (0.5 - time * rng.uniform(0, 0.45))
        path = coil + time * rng.uniform(0.3, 1.2) * np.array([1, 0])
    elif kind == 3:
        path = rng.random((turns + int(rng.integers(3, 15)), 2))
    else:
        path = rng.random((turns - 2, 3, 2))
        path[:, 2] = np.nan
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.concatenate([path.reshape(-1, 2) @ turn, LIFT])


@cache
def _choices(character: str) -> list[list[str]]:
    return [_expand(form) for form in FORMS[character]]


def _expand(form: str) -> list[str]:
    """Every spelling of a form. Brackets with the same content make the same choice."""
    bracket = re.search(r"\(([^)]*)\)", form)
    if bracket is None:
        return [form]
    return [text for choice in bracket[1].split("/") for text in _expand(form.replace(bracket[0], choice))]


@cache
def _parse(form: str) -> _Form:
    strokes = [stroke.split() for stroke in form.split("|")]
    every = [name for stroke in strokes for name in stroke]
    names = list(dict.fromkeys(every))
    points = np.array([name.split(",") for name in names], float)
    outward = np.zeros_like(points)
    curved, straight = [], []
    for stroke in strokes:
        index = [names.index(name) for name in stroke]
        chords = np.linalg.norm(np.diff(points[index], axis=0), axis=1)
        knots = np.r_[0, np.cumsum(np.sqrt(chords))]
        times = np.linspace(0, knots[-1], int(chords.sum() / _STEP) + 2)
        weights, lift = np.eye(len(names))[index], np.full((1, len(names)), np.nan)
        curved += [CubicSpline(knots, weights, bc_type="natural")(times), lift]
        straight += [make_interp_spline(knots, weights, k=1)(times), lift]
        for end, before in ((0, 1), (-1, -2)):
            if every.count(stroke[end]) == 1:
                outward[index[end]] = (points[index[end]] - points[index[before]]) / chords[end]
    spline = np.concatenate(curved)
    return _Form(points, outward, spline, 0.2 * spline + 0.8 * np.concatenate(straight))
