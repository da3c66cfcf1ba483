"""Dials as a cheap camera sees them through a meter's glass."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth.dials import faces
from digitry.synth.dials.needles import METALS, OTHER_PAINTS, REDS, Part, disc, needle, tint
from digitry.synth.effects import Scene, apply, between, blur, clouds, grain, pick, shake, sharpen, to_bytes

SIDE = 72
"""Dials are drawn this large, and photographed at the size that is asked for."""
MIDDLE = complex(SIDE - 1, SIDE - 1) / 2
INKS = ((30, 30, 30), (30, 30, 30), (70, 70, 70), (110, 110, 110), (170, 60, 60))
EXPOSURES = ((0.3, 1), (0.6, 1.1), (0.8, 1.2), (0.9, 1.7))
DIALS_A_SCALE = 12
PARALLAX = 0.07
"""In radii of the dial."""
TILT = 0.08
"""The spread of the scale's own turn. A value counts from the scale's 0, which is only about at the top."""
WITHOUT_NEEDLE = 0.04


def _face(scale: np.ndarray, centre: complex, radius: float, tilt: float, rng: Generator) -> np.ndarray:
    """The scale on its ground, turned clockwise by `tilt` of its ten steps."""
    zoom, middle = radius / faces.RADIUS, (faces.SIDE - 1) / 2
    sine = np.sin(tilt * np.pi / 5)
    linear = zoom * np.array([[between(rng, 0.95, 1.05), -sine], [sine, between(rng, 0.95, 1.05)]])
    shift = np.array([centre.real, centre.imag]) - linear.sum(1) * middle
    ink = cv2.warpAffine(scale, np.column_stack([linear, shift]), (SIDE, SIDE))
    ground, print_ = np.array(tint(rng, (between(rng, 140, 250),) * 3, 10)), tint(rng, pick(rng, INKS))
    mix = np.column_stack([(print_ - ground) * between(rng, 0.5, 1) / 255, np.zeros((3, 2)), ground])
    return cv2.transform(cv2.merge([ink] * 3), mix)


def _neighbours(picture: np.ndarray, radius: float, rng: Generator) -> None:
    """The housing, the next needle, a cog: whatever reaches in from the edges."""
    for _ in range(pick(rng, (0, 0, 1, 1, 2, 3))):
        size = pick(rng, (between(rng, 3, 12), between(rng, 10, 40)))
        at = MIDDLE + faces.direction(between(rng, 0, 10)) * (size + radius * between(rng, 0.9, 1.3))
        faces.fill(picture, disc(size, at), tint(rng, pick(rng, pick(rng, (REDS, OTHER_PAINTS, METALS)))))
    if rng.random() < 0.15:
        ring = disc(radius * between(rng, 0.5, 1.3), MIDDLE)
        faces.stroke(picture, ring, tint(rng, pick(rng, METALS + INKS)), pick(rng, (1, 2, 5)))


def _raised_needle(picture: np.ndarray, axle: complex, radius: float, value: float, rng: Generator) -> None:
    """A needle with its shadow, its own darker side, and the lamp's reflection on it."""
    # Parallax moves the tall hub off the scale's centre, and the lower tip less.
    parallax, sinking = complex(*rng.normal(0, PARALLAX, 2)), between(rng, 0.2, 1)
    parts = [
        Part(outline + parallax * (1 - sinking * (outline.real / 0.8).clip(0, 1)), colour)
        for outline, colour in needle(rng)
    ]
    if rng.random() < 0.45:
        shade = picture.copy()
        away = axle + between(rng, 1, 6) * faces.direction(between(rng, 0, 10))
        faces.draw_needle(shade, [Part(part.outline, (0, 0, 0)) for part in parts], away, radius, value)
        depth = between(rng, 0.08, 0.45)
        cv2.addWeighted(picture, 1 - depth, cv2.blur(shade, (3, 3)), depth, 0, picture)
    if rng.random() < 0.5:
        gain, away = (
            between(rng, 0.4, 1.1),
            axle + between(rng, 0.5, 2) * faces.direction(between(rng, 0, 10)),
        )
        sides = [Part(part.outline, tint(rng, part.colour, gain=gain)) for part in parts]
        faces.draw_needle(picture, sides, away, radius, value)
    faces.draw_needle(picture, parts, axle, radius, value)
    for _ in range(pick(rng, (0, 0, 0, 1, 2, 4))):
        start = axle + radius * between(rng, 0, 0.7) * faces.direction(
            value + between(rng, -5, 5) * rng.random()
        )
        path = start + np.array([0, between(rng, 0, 9) * faces.direction(between(rng, 0, 10))])
        faces.stroke(
            picture, path, tint(rng, pick(rng, (*METALS, parts[0].colour)), 30), pick(rng, (1, 1, 2, 3))
        )


# What light and the camera do, to float32 RGB of 0 to 1


def _field(picture: np.ndarray, rng: Generator, patch: float) -> np.ndarray:
    return cv2.merge([clouds(picture.shape[:2], rng, patch)] * 3)


def uneven_light(picture: np.ndarray, rng: Generator) -> np.ndarray:
    return picture * (1 + between(rng, 0.02, 0.22) * _field(picture, rng, between(rng, 16, 70)))


def dirt(picture: np.ndarray, rng: Generator) -> np.ndarray:
    return picture * (1 + between(rng, 0.02, 0.1) * _field(picture, rng, between(rng, 2, 8)))


def mist(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Glare or condensation on the glass, which hides some parts more than others."""
    veil = between(rng, 0.05, 0.4) + between(rng, 0, 0.25) * _field(picture, rng, between(rng, 10, 40))
    return picture + (between(rng, 0.7, 1.1) - picture) * veil.clip(0, 0.85)


def colour_cast(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """White balance, saturation and exposure. One camera in twenty sees only greys."""
    saturation = 0 if rng.random() < 0.05 else between(rng, 0.45, 1.25)
    balance = 1 + pick(rng, (0.05, 0.15, 0.3)) * (2 * rng.random((3, 1)) - 1) * (saturation > 0)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.transform(picture, mix * balance * between(rng, *pick(rng, EXPOSURES)))


def sensor_noise(picture: np.ndarray, rng: Generator) -> np.ndarray:
    height, width, _ = picture.shape
    return picture + 0.04 * rng.random() ** 2 * grain((height, 3 * width), rng).reshape(picture.shape)


def bleeding_colours(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """JPEG keeps colour at half the resolution, or less."""
    colours = picture - cv2.transform(picture, np.full((3, 3), 1 / 3))
    return picture - colours + cv2.GaussianBlur(colours, (5, 5), between(rng, 0.5, 1.3))


CAMERA: Scene = (
    (0.7, uneven_light),
    (0.35, dirt),
    (0.3, mist),
    (1, colour_cast),
    (0.4, blur),
    (0.05, shake),
    (0.4, bleeding_colours),
    (0.25, sharpen),
    (0.8, sensor_noise),
)


def dial_pictures(rng: Generator, size: int) -> Iterator[tuple[np.ndarray, float | None]]:
    """Endless RGB pictures, each with its needle's value clockwise from 0, or None if it has none."""
    while True:
        scale = cv2.GaussianBlur(faces.scale(rng, clockwise=rng.random() < 0.75), (3, 3), 0.7)
        for _ in range(DIALS_A_SCALE):
            radius = SIDE / 2 * between(rng, 0.72, 1.15)
            centre = MIDDLE + complex(*rng.normal(0, 0.025 * SIDE, 2))
            tilt = rng.normal(0, TILT)
            picture = _face(scale, centre, radius, tilt, rng)
            _neighbours(picture, radius, rng)
            value = None if rng.random() < WITHOUT_NEEDLE else between(rng, 0, 10)
            if value is not None:
                _raised_needle(picture, centre, radius, value + tilt, rng)
            elif rng.random() < 0.5:
                picture = to_bytes(0.5 + 0.2 * rng.random() * _field(picture, rng, between(rng, 2, 40)))
            small = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
            yield to_bytes(apply(CAMERA, small * np.float32(1 / 255), rng)), value
