"""Colour, transparency and deep samples in, 8-bit grey out, with the ink still visible."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from digitry.errors import DigitryError

Grey = NDArray[np.uint8]

LUMA = np.array([0.299, 0.587, 0.114])
# Luma is given up when it keeps less than these shares of the contrast that the colours have.
SHARE_OF_ALL_EDGES, SHARE_OF_COLOURED_EDGES = 0.55, 0.3
# It is kept without that test in a picture of very few pixels, and in a crop whose luma has clear edges:
# a root mean square difference between neighbours of this many grey levels.
FEW_PIXELS, CROP_PIXELS, CLEAR_EDGES = 100, 256 * 256, 8
# Ink on a transparent background is laid on white, or on black once it is lighter than this.
LIGHT_INK = 180
# Greys closer than this count as one tone.
ONE_TONE = 24
# The values that stand for white in the usual sample depths; 16 is scikit-learn's `load_digits`.
FULL_SCALES = (1, 16, 255, 4095, 65535)


def to_bytes(samples: NDArray[np.generic]) -> Grey:
    """Scale samples of any real type to 0-255, from the smallest usual range that holds them."""
    if samples.dtype.kind not in "buif":
        raise DigitryError(f"pixels must be numbers, not {samples.dtype}")
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise DigitryError("pixels must be finite, but some are NaN or infinite")
    if samples.dtype == np.uint8 and high > 1:
        return np.asarray(samples, np.uint8)
    # Resampling overshoots a little, so a float range has some slack.
    slack = 0.25 if samples.dtype.kind == "f" else 0.0
    ranges = [(0.0, full) for full in FULL_SCALES if -slack * full <= low and high <= (1 + slack) * full]
    black, white = ranges[0] if ranges and low >= -slack * high else (low, max(high, low + 1e-9))
    scaled = np.subtract(samples, black, dtype=np.float32)
    scaled *= 255 / (white - black)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def colour_to_grey(image: Image.Image) -> Grey:
    """The luma of an RGB or RGBA picture, unless its edges differ in colour but hardly in luma.

    Then the colours are projected on the direction in which they change most, with the paper light.
    """
    luma = np.asarray(image.convert("L"))
    if luma.size < FEW_PIXELS or min(luma.shape) < 2:
        return luma
    if luma.size < CROP_PIXELS and cv2.norm(luma[1:, 1:], luma[:-1, :-1]) > CLEAR_EDGES * luma.size**0.5:
        return luma
    step = min(8, max(1, min(image.size) // 24))  # Averaging takes out noise.
    pixels = np.asarray(image.reduce(step) if step > 1 else image)
    small = pixels[..., :3].astype(np.float32)
    # Second differences respond to strokes, and hardly to the soft edge of a shadow.
    edges = cv2.Laplacian(small, cv2.CV_32F).reshape(-1, 3)
    if image.mode == "RGBA":  # The colours under transparency are arbitrary.
        edges = edges[cv2.erode(pixels[..., 3], np.ones((3, 3), np.uint8)).ravel() == 255]
    if not _luma_keeps_less(edges.T @ edges, SHARE_OF_ALL_EDGES):
        return luma
    scatter = (edges.T * edges.var(axis=1)) @ edges  # Weighted by colourfulness.
    if not _luma_keeps_less(scatter, SHARE_OF_COLOURED_EDGES):
        return luma
    axis = np.linalg.eigh(scatter).eigenvectors[:, -1] / np.sqrt(3)
    tones = small @ axis
    middle = (tones.min() + tones.max()) / 2
    sign = 1 if np.median(tones) >= middle else -1
    matrix = (*(sign * axis).tolist(), float(128 - sign * middle))
    return np.asarray(image.convert("RGB").convert("L", matrix))


def _luma_keeps_less(scatter: NDArray[np.generic], share: float) -> bool:
    # A grey edge of height h has a luma of h and a squared length of 3h².
    return bool(3 * (LUMA @ scatter @ LUMA) < share**2 * scatter.trace())


def flatten(grey: Grey, alpha: Grey) -> Grey:
    """Lay a partly transparent picture on a background against which its ink shows."""
    paper = _rim_tone(grey, alpha)
    if paper is None:
        paper = 0 if cv2.mean(grey, _solid_part(alpha))[0] > LIGHT_INK else 255
    sheet = Image.new("L", grey.shape[::-1], paper)
    sheet.paste(Image.fromarray(grey), mask=Image.fromarray(alpha))
    return np.asarray(sheet)


def _solid_part(alpha: Grey) -> Grey:
    return (alpha > alpha.max() // 2).view(np.uint8)


def _rim_tone(grey: Grey, alpha: Grey) -> int | None:
    """The tone of the opaque part's rim, if the writing lies inside the rim and is not the part itself.

    So it does on a convex sheet (a turned scan, a window with round corners), and in a glyph with an outline.
    """
    solid = _solid_part(alpha)
    darkest, lightest, _, _ = cv2.minMaxLoc(grey, solid)
    if lightest - darkest < 2 * ONE_TONE:
        return None
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    rim = np.concatenate(outlines, dtype=np.int32)
    tones = grey[rim[:, 0, 1], rim[:, 0, 0]]
    tone = round(float(np.median(tones)))
    even = np.mean(abs(tones.astype(int) - tone) < ONE_TONE)
    area = cv2.countNonZero(solid)
    alike = cv2.countNonZero(solid & (grey > tone - 2 * ONE_TONE) & (grey < tone + 2 * ONE_TONE))
    sheet = even > 0.8 and area >= 0.95 * cv2.contourArea(cv2.convexHull(rim))
    outlined = even > 0.95 and alike < 0.8 * area
    return tone if sheet or outlined else None
