"""Boxes, readings and doubts, drawn on the picture that they came from."""

import math
import unicodedata
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.imaging.load import Picture, load_colours
from digitry.reading.crops import checked_angle, turn
from digitry.reading.results import Box, Number, Reading, Word
from digitry.reading.tables.results import DOUBT, Cell, Table

# Blue and orange, which every kind of colour vision tells apart.
SURE, UNSURE, EMPTY = "#0072B2", "#D55E00", "#9DC3DB"
LONGEST_LABEL = 24
LEAST_SIDE = 160
"""A picture with a shorter side is enlarged, to leave room for the labels."""


def annotate(image: Picture, result: Reading | Table | list[Table], *, rotate: float = 0) -> Image.Image:
    """The upright picture with a box and a label for each number or cell. `rotate` is as it was for reading.

    What is sure is blue. What is not is orange, and its label has a `?` and the confidence.
    """
    picture = load_colours(image)
    if angle := checked_angle(rotate):
        picture = Image.merge(
            "RGB", [Image.fromarray(turn(np.asarray(band), angle)) for band in picture.split()]
        )
    zoom = max(1, min(math.ceil(LEAST_SIDE / min(picture.size)), 4000 // max(picture.size)))
    if zoom > 1:
        picture = picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.BICUBIC)
    draw, unit = ImageDraw.Draw(picture), math.sqrt(picture.width * picture.height) / 700
    in_cells = not isinstance(result, Reading)
    items: list[Cell | Number | Word] = (
        [*(result.words or result.numbers)] if isinstance(result, Reading) else []
    )
    for table in [] if isinstance(result, Reading) else [result] if isinstance(result, Table) else result:
        items += table.uncovered()
        if table.box:
            outline = _corners(table.box, zoom, 0)
            draw.line(
                [*outline, *outline[:2]], UNSURE if table.doubts else SURE, max(2, round(3 * unit)), "curve"
            )
    labels = []
    for item in sorted(
        [*items, *getattr(result, "dials", ())], key=lambda own: (not own.sure, bool(own.text))
    ):
        corners = _corners(item.box, zoom, 0 if in_cells or not getattr(item, "characters", ()) else 0.18)
        colour = UNSURE if not item.sure else SURE if item.text else EMPTY
        draw.line(
            [*corners, *corners[:2]],
            colour,
            max(1, round((1 if item.sure and in_cells else 2) * unit)),
            "curve",
        )
        text = _legible(item.text)
        if in_cells and len(text) > LONGEST_LABEL:
            text = text[: LONGEST_LABEL - 2] + ".."
        text = text if item.sure else f"{DOUBT}{text} {math.floor(100 * item.confidence)}%" if text else DOUBT
        text = f"{name}: {text}" if (name := getattr(item, "name", None)) else text
        tall = min(
            math.dist(corners[0], corners[3]), math.dist(corners[0], corners[1]) if in_cells else math.inf
        )
        size = round(max(min(tall * (0.27 if in_cells else 0.55), 30 * unit), 10))
        labels += [(text, corners, size, colour)] if text else []
    room = _Room(picture, [] if in_cells else [corners for _, corners, _, _ in labels])
    for text, corners, size, colour in labels:
        width, height = _font(size).getlength(text) + 4, size + 1
        (left, top), (right, bottom), (x, y) = np.min(corners, 0), np.max(corners, 0), min(corners, key=sum)
        middle = (top + bottom - height) / 2
        spots = [(x, y - height), (right, middle), (left - width, middle), (x, bottom)]
        if in_cells:
            spots = [
                (x, y),
                (right - width, max(corners, key=lambda at: at[0] - at[1])[1]),
                (right - width, bottom - height),
            ]
        x, y = room.take(spots, width, height)
        draw.rectangle((x, y, x + width, y + height), colour)
        draw.text((x + 2, y + height / 2), text, "white", _font(size), "lm")
    return picture


class _Room:
    """Where labels can go: over paper, or else other writing, and last over a number or a label."""

    def __init__(self, picture: Image.Image, boxes: list[list[tuple[float, float]]]) -> None:
        self.size, self.step = picture.size, max(1, max(picture.size) // 600)
        grey = np.asarray(picture.reduce(self.step).convert("L"))
        self.costs = (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 40).astype(
            np.uint8
        )
        for corners in boxes:
            cv2.fillConvexPoly(self.costs, (np.array(corners) / self.step).astype(np.int32), (8,))

    def _under(self, x: float, y: float, width: float, height: float) -> np.ndarray:
        left, top = int(x / self.step) + 1, int(y / self.step) + 1
        return self.costs[top : int((y + height) / self.step), left : int((x + width) / self.step)]

    def take(self, spots: list[tuple[float, float]], width: float, height: float) -> tuple[float, float]:
        """The best of these top left corners for a label, moved into the picture. Earlier is better."""
        spots = [
            (max(min(x, self.size[0] - width), 0), max(min(y, self.size[1] - height), 0)) for x, y in spots
        ]
        costs = [self._under(x, y, width, height).sum() * self.step**2 / (width * height) for x, y in spots]
        x, y = spots[int(np.argmin(costs + 0.03 * np.arange(len(spots))))]
        self._under(x, y, width, height)[...] = 8
        return x, y


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Matplotlib's, found without the wait for importing that. An install trimmed to reading has Pillow's."""
    if (spec := find_spec("matplotlib")) is None or spec.origin is None:
        return ImageFont.load_default(size)
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 0.9 * size)


def _legible(text: str) -> str:
    """The font lacks the digits of most scripts, so they are shown as 0 to 9."""
    return "".join(str(unicodedata.decimal(character, character)) for character in text)


def _corners(box: Box, zoom: int, margin: float) -> list[tuple[float, float]]:
    """The box, grown on each side by `margin` times its height."""
    corners = np.array(box, float) @ (1, 1j) * zoom
    down = corners[3] - corners[0]
    corners += margin * down * np.array([-1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j])
    return [(corner.real, corner.imag) for corner in corners.tolist()]
