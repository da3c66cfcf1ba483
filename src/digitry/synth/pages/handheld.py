"""A whole page as a phone sees it: curled, in perspective, unevenly lit, on a desk."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import between


def snapshot(
    page: np.ndarray, rng: Generator, *, tilt: float = 8, keystone: float = 0.06, curl: float = 0.012
) -> np.ndarray:
    """A uint8 photo of a uint8 page, grey or in colour, at about the same scale.

    The page is turned by up to `tilt` degrees. Each corner moves by up to the share `keystone` of its sides,
    and it bends by up to the share `curl` of its width.
    """
    rows, columns = page.shape[:2]
    flat = np.array([0, columns, columns + 1j * rows, 1j * rows])
    seen = flat + keystone * (columns * rng.uniform(-1, 1, 4) + 1j * rows * rng.uniform(-1, 1, 4))
    seen *= np.exp(1j * math.radians(between(rng, -tilt, tilt)))
    margin = 0.05 * max(rows, columns)
    seen += complex(margin - seen.real.min(), margin - seen.imag.min())
    shape = round(seen.imag.max() + margin), round(seen.real.max() + margin)
    source, target = (np.column_stack([z.real, z.imag]).astype(np.float32) for z in (seen, flat))
    matrix = cv2.getPerspectiveTransform(source, target)
    places = np.dstack(list(np.indices(shape, np.float32)[::-1]))
    x, y = cv2.split(cv2.perspectiveTransform(places, matrix))

    # A wave across the page, and the fall towards a book's spine. Both are deeper at one end.
    across, down = x / columns, y / rows
    wave = np.sin(between(rng, 2, 7) * across + between(rng, 0, 6.3))
    spine = np.exp(-7 * abs(across - (rng.random() < 0.5))) * between(rng, -2, 2)
    y = y + curl * columns * (between(rng, 0.3, 1) * wave + spine) * (
        1 + between(rng, -1.5, 1.5) * (down - 0.5)
    )
    x = x + curl * columns * between(rng, 0, 0.4) * np.sin(between(rng, 2, 5) * down + between(rng, 0, 6.3))
    picture = np.atleast_3d(
        cv2.remap(page, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    ) / np.float32(255)
    covered = cv2.remap(np.ones((rows, columns), np.float32), x, y, cv2.INTER_LINEAR)[..., None]
    desk = between(rng, 0.2, 0.55) + 0.03 * effects.clouds(shape, rng, 4, 90)
    picture = covered * picture + (1 - covered) * desk[..., None] * np.array(
        [1.15, 0.95, 0.75][: picture.shape[2]]
    )

    shade = effects.shadow(np.ones(shape, np.float32), rng)
    shade = cv2.blur(1 - 0.7 * (1 - shade), (int(between(rng, 5, 60)),) * 2)
    light = shade * (1 + 0.05 * effects.clouds(shape, rng, max(shape) / 3)) * (1 - 0.1 * abs(spine))
    picture = (
        picture * np.minimum(light, 1.03)[..., None]
        + between(rng, 0.002, 0.008) * effects.grain(shape, rng)[..., None]
    )
    return effects.to_bytes(picture).reshape(*shape, *page.shape[2:])
