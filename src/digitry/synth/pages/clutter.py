"""What stands around numbers without being one: dials, logos, bar codes, foreign script and texture."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.ink.drawing import DIGIT_HEIGHT, Stamp, press
from digitry.synth.ink.printing import font_stamp


def _ray(centre: float, angle: float, radius: float) -> tuple[int, int]:
    return round(centre + radius * math.sin(angle)), round(centre - radius * math.cos(angle))


def dial(font: Font, rng: Generator) -> np.ndarray:
    """The ink of a pointer in a ring of digits and ticks. The digits are `DIGIT_HEIGHT` tall."""
    radius = int(DIGIT_HEIGHT * between(rng, 2.2, 4.4))
    centre = radius + 12
    ink = np.zeros((2 * centre, 2 * centre), np.float32)
    if rng.random() < 0.9:
        cv2.circle(ink, (centre, centre), radius, 1, int(between(rng, 2, 6)))
    ticks, tick = pick(rng, (0, 10, 10, 20, 50)), between(rng, 5, 14)
    for angle in np.linspace(0, math.tau, ticks, endpoint=False).tolist():
        cv2.line(ink, _ray(centre, angle, radius), _ray(centre, angle, radius - tick), 1, 3)
    way, radial = pick(rng, (1, 1, -1)), rng.random() < 0.4
    for digit in range(10):
        if stamp := font_stamp(font, str(digit)):
            angle = way * digit * math.tau / 10
            shape: np.ndarray = np.zeros((48, 48), np.float32)
            press(shape, stamp.ink, 24 - stamp.ink.shape[1] / 2, 8)
            if radial:
                shape = cv2.warpAffine(
                    shape, cv2.getRotationMatrix2D((24, 24), -math.degrees(angle), 1), (48, 48)
                )
            x, y = _ray(centre, angle, radius - 18 - tick * bool(ticks) * 0.7)
            press(ink, shape, x - 24, y - 24)
    angle, hub, tone = between(rng, 0, math.tau), int(radius * between(rng, 0.1, 0.45)), between(rng, 0.4, 1)
    cv2.circle(ink, (centre, centre), hub, tone, -1)
    sides = [
        _ray(centre, angle + turn, reach)
        for turn, reach in ((-1.5, hub / 1.5), (0, radius * 0.8), (1.5, hub / 1.5))
    ]
    cv2.fillConvexPoly(ink, np.array(sides), tone)
    return ink


def emblem(rng: Generator) -> np.ndarray:
    """A logo, a cog or a screw: a few shapes about one centre."""
    centre = 48
    ink = np.zeros((2 * centre, 2 * centre), np.float32)
    for layer in range(int(between(rng, 1, 5))):
        radius, tone = (
            44 * between(rng, 0.7, 1) / (1 + 0.6 * layer),
            pick(rng, (1, 1, 0.6, 0)) if layer else 1,
        )
        luck, thickness, start = rng.random(), pick(rng, (-1, -1, 3, 5, 8)), between(rng, 0, math.tau)
        if luck < 0.35:
            cv2.circle(ink, (centre, centre), int(radius), tone, thickness)
        elif luck < 0.5 and layer:
            one, other = (_ray(centre, start + turn, 40) for turn in (0, between(rng, 2, 4)))
            cv2.line(ink, one, other, tone, max(thickness, 4))
        else:
            points, dent, run = pick(rng, (3, 4, 5, 6, 8, 12)), pick(rng, (1, 0.7, 0.45)), pick(rng, (1, 2))
            steps = 2 * points * run
            star = [
                _ray(centre, start + step * math.tau / steps, radius * (dent if step // run % 2 else 1))
                for step in range(steps)
            ]
            cv2.drawContours(ink, [np.array(star)], 0, tone, thickness)
    return ink


def code(rng: Generator) -> np.ndarray:
    """A bar code, or a square code."""
    shape = (1, int(between(rng, 30, 110))) if rng.random() < 0.6 else (int(between(rng, 14, 30)),) * 2
    size = (4 * shape[1], 4 * shape[0] if shape[0] > 1 else int(between(rng, 25, 110)))
    return cv2.resize((rng.random(shape) < 0.5).astype(np.float32), size, interpolation=cv2.INTER_NEAREST)


def ideograph(rng: Generator) -> Stamp:
    """A made-up character of straight and falling strokes in a square."""
    side = DIGIT_HEIGHT + 4
    ink, thickness = np.zeros((side, side), np.uint8), pick(rng, (1, 1, 2))
    for x, y, length, luck in rng.random((int(between(rng, 4, 12)), 4)).tolist():
        reach = 5 + 16 * length
        across, down = (
            (reach, 0) if luck < 0.45 else (0, reach) if luck < 0.8 else (80 * (luck - 0.9), reach / 2)
        )
        ends = [(round(3 + 30 * x + way * across), round(3 + 30 * y + way * down)) for way in (-1, 1)]
        cv2.line(ink, ends[0], ends[1], 255, thickness, cv2.LINE_AA)
    return Stamp(ink * np.float32(1 / 255), 0, -2, side + 3)


def hardware(ink: np.ndarray, rng: Generator, count: int) -> None:
    """Paint rings, plates, pipes and wires of any tone over `ink`."""
    height, width = ink.shape
    for x, y, size, luck, tone in rng.random((count, 5)).tolist():
        centre, radius = (int(x * width), int(y * height)), int(5 * 60**size)
        thickness = pick(rng, (-1, -1, 2, 3, 6, 14, 30)) if radius > 25 else -1
        if luck < 0.5:
            for _ in range(pick(rng, (1, 1, 2, 4))):
                axes = (radius, int(radius * pick(rng, (1, 1, 0.8, 0.4))))
                cv2.ellipse(ink, centre, axes, 360 * luck * 9, 0, 360, tone, thickness)
                radius, tone = int(radius * between(rng, 0.8, 0.95)), rng.random()
        elif luck < 0.8:
            sides = (2 * radius, radius * between(rng, 0.1, 2))
            corners = cv2.boxPoints((centre, sides, pick(rng, (0, 90, between(rng, 0, 180)))))
            cv2.drawContours(ink, [corners.astype(np.int32)], 0, tone, min(thickness, 8))
        else:
            along = np.linspace(-1, 1, 12)[:, None]
            curve = centre + along * rng.normal(0, 2 * radius, 2) + along**2 * rng.normal(0, radius / 2, 2)
            cv2.polylines(ink, [curve.astype(np.int32)], False, tone, pick(rng, (1, 2, 3, 8, 20)))


def lumps(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Rounded things that hide one another, each with its own shading, highlights and holes."""
    half = (shape[0] // 2, shape[1] // 2)
    ink = np.full(half, rng.random(), np.float32)
    for _ in range(int(between(rng, 2, 6))):
        size = 2 ** between(rng, 3, 6)
        field = effects.clouds(half, rng, size, size * 2 ** between(rng, -1, 1))
        field += between(rng, 0, 0.3) * effects.clouds(half, rng, size / 4) - between(rng, 0.2, 1.3)
        shading = rng.random() + between(rng, -0.3, 0.3) * np.cos(between(rng, 1, 6) * field)
        ink += (field * size / between(rng, 1, 4)).clip(0, 1) * (shading - ink)
    return cv2.resize(ink.clip(0, 1.1), shape[::-1])


def dirt(ink: np.ndarray, rng: Generator, count: int) -> None:
    """Scatter crumbs, chips and smudges over `ink`, some of them in trails."""
    x = y = 0.0
    for a, b, size, luck, tone in rng.random((count, 5)).tolist():
        x, y = (x + 60 * a - 30, y + 30 * b - 15) if luck < 0.4 else (a * ink.shape[1], b * ink.shape[0])
        shape = texture((12, 16), rng) if luck > 0.8 else effects.grain((4, 5), rng)
        blot = cv2.resize(
            (shape * np.hanning(len(shape))[:, None].astype(np.float32)).clip(0, 1),
            (int(4 + 26 * size**2),) * 2,
        )
        press(ink, blot * tone, x, y)


def texture(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Wood, cloth, gravel, rust or mesh, of about unit spread."""
    luck, size = rng.random(), 2 ** between(rng, 0.5, 4)
    if luck < 0.2:
        y, x = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
        angle = between(rng, 0, math.pi)
        across, down = (part * 4 / (size + 1) for part in (math.cos(angle), math.sin(angle)))
        waves = np.sin(across * x + down * y + between(rng, 0, 2) * effects.clouds(shape, rng, 40))
        return waves * (np.sin(down * x - across * y) if luck < 0.1 else 1) + 0.3 * effects.grain(shape, rng)
    rough = effects.clouds(shape, rng, size, size * pick(rng, (1, 1, 1, 0.3, 4, 12)))
    rough += between(rng, 0, 0.7) * effects.clouds(shape, rng, max(1, size / 3))
    if luck < 0.45:
        return (4 * (rough - between(rng, 0, 1.8))).clip(-1, 1.5) * pick(rng, (1, -1))
    return (3 - 8 * abs(rough)).clip(0, 3) * pick(rng, (1, -1)) if luck < 0.55 else rough
