"""A Hopfield memory that restores printed digits."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.nets import HopfieldMemory
from digitry.studio.demos.settings import MEMORY_SHAPE, MemorySettings
from digitry.studio.pixels import raster

UNITS_A_FRAME = 24
UNKNOWN = 0.5
"""Halfway between paper and ink, a unit is 0, and pulls no other either way."""


@cache
def _printed_digits() -> np.ndarray:
    height, width = MEMORY_SHAPE
    font, pictures = ImageFont.load_default(26), [Image.new("L", (width, height)) for _ in range(10)]
    for digit, picture in enumerate(pictures):
        ImageDraw.Draw(picture).text((width / 2, height / 2), str(digit), 255, font, "mm", stroke_width=0.7)
    return (np.array(pictures) > 127).astype(float)


@lru_cache(4)
def _memory(rule: str, stored: int) -> HopfieldMemory:
    return HopfieldMemory(rule, random_state=0).fit(_printed_digits()[:stored])


def memory(settings: MemorySettings) -> dict[str, Any]:
    """The stored digits and, given a cue, the way from it to a memory."""
    patterns = _printed_digits()[: settings.stored]
    if settings.cue is None:
        return {"patterns": raster(patterns)}
    cue = [UNKNOWN if pixel is None else pixel for pixel in settings.cue]
    recall = _memory(settings.rule, settings.stored).recall(cue, every=UNITS_A_FRAME)
    steps = recall.steps.reshape(-1, *MEMORY_SHAPE)
    matches = np.flatnonzero((patterns == steps[-1].round()).all(axis=(1, 2))).tolist()
    return {"steps": raster(steps), "energies": recall.energies.tolist(), "digit": next(iter(matches), None)}
