"""What paper, light and cameras do to a picture, as small effects that work at any size.

A picture is float32, 0 for black and 1 for white, and may stray past both. Ink is the opposite: 1 where
the pen went. Each effect takes an array and a generator, and returns an array of the same shape; it may
change the one it was given. Sizes in pixels suit characters that are 15 to 30 pixels tall.

    picture = apply(PHOTO, paper(apply(WEAR, ink, rng), rng), rng)
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

T = TypeVar("T")
Effect = Callable[[np.ndarray, Generator], np.ndarray]
Scene = Sequence[tuple[float, Effect]]
"""Effects in order, each with the chance that it happens."""

_SUBPIXEL_BITS = 4


def apply(scene: Scene, picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Let each effect of `scene` happen, or not, by its chance."""
    for luck, (chance, effect) in zip(rng.random(len(scene)).tolist(), scene, strict=True):
        if luck < chance:
            picture = effect(picture, rng)
    return picture


def between(rng: Generator, low: float, high: float) -> float:
    """A uniform number, in a fifth of the time that `rng.uniform` takes."""
    return low + (high - low) * rng.random()


def pick(rng: Generator, options: Sequence[T]) -> T:
    """One of `options`, in a twentieth of the time that `rng.choice` takes."""
    return options[int(rng.random() * len(options))]


@cache
def _grain_sheet() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((512, 2048), np.float32)


def grain(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Standard normal noise, to read only. Cutting it from one large sheet is far quicker than drawing it."""
    sheet = _grain_sheet()
    spare_rows, spare_columns = sheet.shape[0] - shape[0], sheet.shape[1] - shape[1]
    if min(spare_rows, spare_columns) < 64:
        return rng.standard_normal(shape, np.float32)
    top, left = int(rng.random() * spare_rows), int(rng.random() * spare_columns)
    return sheet[top : top + shape[0], left : left + shape[1]]


def clouds(shape: tuple[int, ...], rng: Generator, tall: float, wide: float | None = None) -> np.ndarray:
    """Smooth noise of about unit spread, in patches `tall` by `wide` pixels."""
    coarse = grain((int(shape[0] / tall) + 2, int(shape[1] / (wide or tall)) + 2), rng)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def curve_mask(shape: tuple[int, ...], curves: Sequence[np.ndarray], thickness: int = 1) -> np.ndarray:
    """Smooth lines through each array of (x, y) points, as ink."""
    mask = np.zeros(shape, np.uint8)
    points = [(np.asarray(curve) * 2**_SUBPIXEL_BITS).astype(np.int32) for curve in curves]
    cv2.polylines(mask, points, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask * np.float32(1 / 255)


def polygon_mask(shape: tuple[int, ...], corners: np.ndarray) -> np.ndarray:
    """A convex polygon of (x, y) corners, as ink."""
    mask = np.zeros(shape, np.uint8)
    points = (corners * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillConvexPoly(mask, points, 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask * np.float32(1 / 255)


def _axes(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)


# Effects on ink


def fade(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Ink that is stronger in some places than in others."""
    patches = clouds(ink.shape, rng, between(rng, 3, 24))
    return ink * (0.85 + between(rng, 0.08, 0.28) * patches).clip(0.2, 1.1)


def crumble(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The grain of pencil, chalk and worn print."""
    specks = clouds(ink.shape, rng, between(rng, 1, 2.5))
    return ink * (0.9 + between(rng, 0.15, 0.45) * specks).clip(0, 1.1)


def drop_columns(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The white streaks that dead dots of a thermal print head leave."""
    heat = clouds((1, ink.shape[1]), rng, 1, between(rng, 1, 2.5))
    return ink * (between(rng, 1.6, 3) + 1.5 * heat).clip(between(rng, 0, 0.4), 1)


def emboss(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A shadow or a highlight beside each stroke, as on raised figures and under the glass of a display."""
    shift = np.array([[1, 0, between(rng, -2.5, 2.5)], [0, 1, between(rng, -2.5, 2.5)]])
    moved = cv2.warpAffine(ink, shift, ink.shape[::-1])
    return ink + between(rng, -0.6, 0.5) * moved * (1 - ink)


def glow(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The halo of a lit display, or ink that has bled."""
    return np.maximum(ink, between(rng, 0.6, 1.6) * cv2.blur(cv2.blur(ink, (5, 5)), (3, 3)))


def ruling(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Lined or squared paper."""
    height, width = ink.shape
    gap, slope = between(rng, 0.4, 1.3) * height, between(rng, -0.04, 0.04)
    lines = [[(0, y), (width, y + slope * width)] for y in np.arange(rng.random() * gap, height, gap)]
    strength = between(rng, 0.1, 0.7)
    if rng.random() < 0.35:
        lines += [[(x, 0), (x - slope * height, height)] for x in np.arange(rng.random() * gap, width, gap)]
        strength *= 0.55
    return np.maximum(ink, strength * curve_mask(ink.shape, [np.array(line) for line in lines]))


def guilloche(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The fine waves or dots that guard cheques and tickets."""
    y, x = _axes(ink.shape)
    pattern = np.zeros_like(ink)
    for _ in range(pick(rng, (1, 2, 2))):
        pitch, angle = between(rng, 2.2, 7), between(rng, -1, 1) * pick(rng, (0.3, 1.5))
        phase = (
            y * math.cos(angle) + x * math.sin(angle) + between(rng, 0, 5) * clouds(ink.shape, rng, 40, 30)
        )
        pattern += np.sin(phase * (math.tau / pitch)).clip(0)
    return ink + between(rng, 0.06, 0.3) * pattern * (1 - ink)


def borders(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Some sides of a table cell or a box, close to the edges of the picture."""
    height, width = ink.shape
    left, right, top, bottom = (rng.random(4) ** 2 * 5 - 0.5).tolist()
    right, bottom = width - 1 - right, height - 1 - bottom
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
    corners += 0.6 * grain((5, 2), rng)
    sides = [corners[side : side + 2] for side in range(4) if rng.random() < 0.6]
    lines = curve_mask(ink.shape, sides, 1 + (rng.random() < 0.15))
    return np.maximum(ink, between(rng, 0.15, 1.2) * lines * (1 + 0.35 * clouds(ink.shape, rng, 14)))


def specks(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Dust: smaller or fainter than a decimal point."""
    dust = (clouds(ink.shape, rng, between(rng, 1, 2)) - between(rng, 2, 2.8)).clip(0, 0.6)
    return ink + between(rng, 0.4, 1.3) * dust


def scratches(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Faint hairs and scratches, dark or light."""
    height, width = ink.shape
    along = np.linspace(-1, 1, 8)[:, None]
    curves = [
        rng.random(2) * (width, height) + along * rng.normal(0, (20, 9)) + along**2 * rng.normal(0, 4, 2)
        for _ in range(int(between(rng, 1, 4)))
    ]
    return ink + between(rng, -0.5, 0.4) * curve_mask(ink.shape, curves)


def mottle(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Stains, dirt and the texture of the ground; sometimes in streaks."""
    size = 2 ** between(rng, 1, 4)
    patches = clouds(ink.shape, rng, size, size * pick(rng, (1, 1, 1, 0.5, 3, 10)))
    return ink + between(rng, 0.02, 0.16) * patches


def paper(ink: np.ndarray, rng: Generator, faintest: float = 0.12) -> np.ndarray:
    """Turn ink into a picture: dark on a lighter ground, the ink taking at least `faintest` of the light."""
    ground = between(rng, 0.35, 1.0)
    return ground - ground * faintest ** (rng.random() ** 1.5) * ink


# Effects on pictures


def light(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Uneven light."""
    return picture * (1 + between(rng, 0.02, 0.16) * clouds(picture.shape, rng, between(rng, 20, 70)))


def shadow(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """The edge of a shadow, sharp or soft."""
    y, x = _axes(picture.shape)
    angle = between(rng, 0, 6.283)
    across = (x - rng.random() * x.size) * float(np.cos(angle))
    down = (y - rng.random() * y.size) * float(np.sin(angle))
    return picture * (1 - between(rng, 0.1, 0.55) * ((across + down) / between(rng, 2, 16)).clip(0, 1))


def glare(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A lamp reflected in glass: a spot, a streak or a broad veil."""
    y, x = _axes(picture.shape)
    tall, wide, strength = pick(rng, ((4, 4, 1.3), (1.3, 14, 1.2), (14, 26, 0.7), (25, 8, 0.6)))
    across = np.exp(-(((x - rng.random() * x.size) / (wide * between(rng, 0.5, 1.5))) ** 2))
    down = np.exp(-(((y - rng.random() * y.size) / (tall * between(rng, 0.5, 1.5))) ** 2))
    return picture + (1 - picture) * np.minimum(strength * between(rng, 0.4, 1) * down * across, 1)


def bezel(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A darker or lighter frame that reaches a little way in from the edges."""
    height, width = picture.shape
    reach = (rng.random((4, 2)) * 2 - 1) * 1.5 + rng.random((1, 2)) * 3
    corners = np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)])
    inside = polygon_mask(picture.shape, corners + reach * [(1, 1), (-1, 1), (-1, -1), (1, -1)])
    tone = rng.random()
    return tone + (picture - tone) * inside


def blur(picture: np.ndarray, rng: Generator, most: float = 1.3) -> np.ndarray:
    """A lens out of focus."""
    return cv2.GaussianBlur(picture, (7, 7), between(rng, 0.4, most))


def shake(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A camera that moved."""
    reach = rng.uniform(-2.2, 2.2, 2)
    path = curve_mask((7, 7), [np.array([3 - reach, 3 + reach])])
    return cv2.filter2D(picture, -1, path / path.sum())


def sharpen(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """The halos of a camera's own sharpening."""
    return picture + between(rng, 0.5, 2.5) * (picture - cv2.blur(picture, pick(rng, ((3, 3), (5, 5)))))


def low_resolution(picture: np.ndarray, rng: Generator, least: float = 0.4) -> np.ndarray:
    """A picture of fewer pixels, enlarged."""
    scale = between(rng, least, 0.85)
    size = (max(2, round(picture.shape[1] * scale)), max(2, round(picture.shape[0] * scale)))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    method = pick(rng, (cv2.INTER_LINEAR, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_NEAREST_EXACT))
    return cv2.resize(small, picture.shape[::-1], interpolation=method)


def noise(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Sensor noise, in proportion to the contrast so that it never drowns the picture."""
    spread = min(cv2.meanStdDev(picture)[1].item(), 0.25)  # any more comes from a frame, not from the ink
    return picture + (0.002 + 0.4 * rng.random() ** 2 * spread) * grain(picture.shape, rng)


def jpeg(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """The blocks and ringing of JPEG."""
    quality = (cv2.IMWRITE_JPEG_QUALITY, int(between(rng, 35, 90)))
    _, encoded = cv2.imencode(".jpg", to_bytes(picture), quality)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)) * np.float32(1 / 255)


def harden(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """A scanner's or a photocopier's steep contrast."""
    darkest, lightest, _, _ = cv2.minMaxLoc(picture)
    span = lightest - darkest + 1e-3
    middle = darkest + between(rng, 0.45, 0.65) * span
    return (0.5 + (picture - middle) * (between(rng, 1.5, 6) / span)).clip(0, 1)


def invert(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Light on dark."""
    return 1 - picture


def to_bytes(picture: np.ndarray) -> np.ndarray:
    """The picture as a camera would store it: uint8."""
    return cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)


WEAR: Scene = ((0.3, fade), (0.12, crumble), (0.06, emboss), (0.3, mottle), (0.1, specks), (0.06, scratches))
"""For ink, before `paper`."""

LIGHTING: Scene = ((0.5, light), (0.12, shadow), (0.08, glare))

CAMERA: Scene = (
    (0.45, blur),
    (0.05, shake),
    (0.15, low_resolution),
    (0.7, noise),
    (0.12, sharpen),
    (0.15, jpeg),
)

PHOTO: Scene = (*LIGHTING, *CAMERA)
"""For pictures, after `paper`."""
