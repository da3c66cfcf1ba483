"""The needles of meters, as coloured polygons.

A point is a complex number, in radii of the dial. The axle is at 0, and the needle points at +1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from digitry.synth.effects import between, pick

Colour = tuple[float, float, float]
REDS = (
    (205, 40, 35),
    (225, 95, 90),
    (150, 35, 40),
    (170, 75, 75),
    (225, 75, 30),
    (190, 30, 65),
    (95, 18, 18),
)
OTHER_PAINTS = ((25, 25, 25), (25, 25, 25), (55, 55, 55), (35, 35, 30), (30, 60, 150))
METALS = (
    (245, 245, 240),
    (255, 255, 255),
    (165, 170, 170),
    (120, 125, 125),
    (150, 205, 150),
    (95, 85, 40),
    (215, 210, 215),
)


class Part(NamedTuple):
    outline: np.ndarray
    colour: Colour


def tint(rng: Generator, colour: tuple[float, ...], spread: float = 12, gain: float = 1) -> Colour:
    """A colour near `colour`, and `gain` times as bright."""
    red, green, blue = (min(max(gain * part + between(rng, -spread, spread), 0), 255) for part in colour)
    return red, green, blue


def disc(radius: float, centre: complex = 0, half_angle: float = np.pi) -> np.ndarray:
    """A circle, or its arc to both sides of the tail."""
    return centre - radius * np.exp(_ARC * half_angle)


_ARC = 1j * np.linspace(-1, 1, 21)


def mirrored(*points: complex) -> np.ndarray:
    """The outline of which `points` are one side, from the tip to the tail."""
    return np.array([*points, *(point.conjugate() for point in reversed(points))])


# Pointers


def drop(rng: Generator, paint: Colour) -> list[Part]:
    """A round hub that runs out to a point."""
    hub = between(rng, 0.1, 0.46)
    length = max(between(rng, 0.55, 1.02), 1.65 * hub)
    tip, base = pick(rng, (0.01, 0.02, between(rng, 0.02, 0.07))), hub * between(rng, 0.4, 1)
    return [Part(mirrored(length + tip * 1j, base * 1j), paint), Part(disc(hub), paint)]


def stick(rng: Generator, paint: Colour) -> list[Part]:
    """A hub and a bar, blunt or pointed."""
    hub, width = between(rng, 0.1, 0.42), between(rng, 0.025, 0.11)
    length = max(between(rng, 0.6, 1.05), 1.8 * hub)
    shoulder, tip = length - between(rng, 0, 0.3), width * between(rng, 0, 1)
    bar = mirrored(length + tip * 1j, shoulder + width * 1j, width * between(rng, 0.8, 1.3) * 1j)
    rim = [Part(disc(hub * 1.15), tint(rng, paint, gain=between(rng, 0.2, 0.7)))] * (rng.random() < 0.4)
    return [*rim, Part(bar, paint), Part(disc(hub), paint)]


def wedge(rng: Generator, paint: Colour) -> list[Part]:
    """A stubby block, square at the back."""
    side, rear, front = between(rng, 0.17, 0.36), between(rng, 0.15, 0.38), between(rng, 0.1, 0.42)
    length, back = front + between(rng, 0.22, 0.5), between(rng, 0, 0.08)
    shoulder = front + side * between(rng, 0.45, 0.95) * 1j
    return [Part(mirrored(length + 0.015j, shoulder, side * 1j - rear, -rear - back + 0j), paint)]


def spade(rng: Generator, paint: Colour) -> list[Part]:
    """A clock's hand, which swells before its tip."""
    length, waist, swell = between(rng, 0.7, 1), between(rng, 0.03, 0.08), between(rng, 0.07, 0.16)
    at = length * between(rng, 0.5, 0.75)
    hand = mirrored(length + 0.01j, at + swell * 1j, at - 0.12 + waist * 1j, waist * between(rng, 1, 2) * 1j)
    return [Part(hand, paint), Part(disc(between(rng, 0.1, 0.26)), paint)]


def blade(rng: Generator, paint: Colour) -> list[Part]:
    """A long triangle."""
    rear = between(rng, 0.1, 0.45)
    return [Part(mirrored(between(rng, 0.7, 1.05) + 0.015j, between(rng, 0.08, 0.42) * 1j - rear), paint)]


# What stands opposite the tip


def tail(rng: Generator, paint: Colour) -> list[Part]:
    width = between(rng, 0.04, 0.13)
    return [Part(mirrored(width * 1j, width * between(rng, 0.6, 1.6) * 1j - between(rng, 0.2, 0.5)), paint)]


def paddle(rng: Generator, paint: Colour) -> list[Part]:
    """A broad counterweight, which may be longer than the needle."""
    length, neck, width = between(rng, 0.6, 1.3), between(rng, 0.15, 0.35), between(rng, 0.3, 0.55)
    outline = mirrored(0.1 + neck * 1j, width * 1j - 0.7 * length, 0.75 * width * 1j - length)
    return [Part(outline, tint(rng, paint, gain=between(rng, 0.9, 1.25)))]


def magnet(rng: Generator, paint: Colour) -> list[Part]:
    """A block that holds a magnet or a mirror, for a sensor to count turns by."""
    near, far, width = between(rng, 0.15, 0.45), between(rng, 0.85, 1.15), between(rng, 0.45, 0.75)
    rim = between(rng, 0.06, 0.16)
    holder = mirrored(between(rng, 0.3, 0.9) + 0j, 0.4j - near, width * 1j - near, width * 1j - far)
    plate = mirrored((width - rim) * 1j - near - rim, (width - rim) * 1j - far + rim)
    return [Part(holder, paint), Part(plate, tint(rng, pick(rng, METALS), 25))]


def half_disc(rng: Generator, paint: Colour) -> list[Part]:
    """About half a disc, for a sensor to count turns by; often with a metal plate or crescent on it."""
    radius, half_angle = between(rng, 0.6, 1.3), between(rng, 0.85, 1.7)
    parts = [Part(np.append(disc(radius, 0, half_angle), between(rng, 0, 0.25)), paint)]
    metal, kind = tint(rng, pick(rng, METALS), 15), rng.random()
    if kind < 0.5:
        plate = disc(radius * between(rng, 0.85, 1.05), 0, half_angle * between(rng, 0.85, 1))
        parts.append(Part(np.append(plate, between(rng, -0.15, 0.15)), metal))
        rivets = (0, plate[2] * 0.85, plate[-3] * 0.85) * (rng.random() < 0.5)
        parts += [Part(disc(0.04, at), paint) for at in rivets]
    elif kind < 0.8:
        size = radius * between(rng, 0.55, 0.72)
        parts.append(Part(disc(size, size - radius * between(rng, 0.9, 1), between(rng, 1.9, 2.5)), metal))
    return parts


def wheel(rng: Generator, paint: Colour) -> list[Part]:
    """A whole disc, half of it metal, with the needle in a notch of the other half."""
    radius, notch = between(rng, 0.55, 0.9), between(rng, 0.3, 0.7)
    plate = disc(radius * between(rng, 0.9, 1.25), 0, between(rng, 1.3, 1.9))
    return [
        Part(np.append(disc(radius, 0, np.pi - notch), between(rng, 0, 0.3)), paint),
        Part(np.append(plate, 0), tint(rng, pick(rng, METALS), 15)),
    ]


def pin(rng: Generator, paint: Colour) -> Part:
    """The end of the axle, or a boss round it."""
    colour = pick(rng, (tint(rng, paint, gain=between(rng, 0.3, 1.3)), tint(rng, pick(rng, METALS))))
    return Part(disc(between(rng, 0.03, 0.13)), colour)


Maker = Callable[[Generator, Colour], list[Part]]
POINTERS: tuple[Maker, ...] = (drop, drop, drop, drop, stick, stick, wedge, wedge, wedge, spade, blade)
WEIGHTS: tuple[Maker, ...] = (paddle, magnet, magnet, wheel, half_disc, half_disc, half_disc, half_disc)
WEIGHTED, TAILED = 0.3, 0.13


def needle(rng: Generator) -> list[Part]:
    """Any needle, its parts from the lowest up."""
    paint = tint(rng, pick(rng, REDS if rng.random() < 0.8 else OTHER_PAINTS), 18)
    kind = rng.random()
    if kind < WEIGHTED:
        size = between(rng, 0.6, 1)
        pointer = pick(rng, (drop, drop, blade, stick))(rng, paint)
        pointer = [Part(part.outline * size, part.colour) for part in pointer]
        weight = pick(rng, WEIGHTS)(rng, paint)
        parts = weight + pointer if rng.random() < 0.7 else pointer + weight
    else:
        parts = tail(rng, paint) * (kind < WEIGHTED + TAILED) + pick(rng, POINTERS)(rng, paint)
    return parts + [pin(rng, paint)] * (rng.random() < 0.35)
