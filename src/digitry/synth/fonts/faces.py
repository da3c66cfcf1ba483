"""Finding font files, and drawing their glyphs as bitmaps and as pen paths."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from fontTools.ttLib import TTFont, TTLibError
from fontTools.ttLib.sfnt import readTTCHeader
from PIL import Image, ImageDraw, ImageFont

from digitry.errors import DigitryError
from digitry.synth.ink.pen import PenPath, trace

FontSources: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
"""Font files, or folders that are searched for them. None stands for the fonts of this machine."""

SUFFIXES = {".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2"}
HEIGHT = 48
"""The height of a font's digits in `Glyph.ink`, in pixels."""

# fontTools logs harmless oddities of other people's fonts, such as a wrong date.
logging.getLogger("fontTools").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Glyph:
    """One character of one font, scaled so that the font's digits are `HEIGHT` pixels tall."""

    ink: np.ndarray
    """uint8, cropped to the ink, which is 255."""
    left: int
    """From the pen's position to the ink's left edge, in pixels."""
    top: int
    """From the top of the digits down to the ink's top edge. The baseline is at `HEIGHT`."""
    advance: float

    @cached_property
    def path(self) -> PenPath:
        """The skeleton in digit heights, as from `strokes.write`: x starts near 0, and y runs 0 to 1."""
        return (trace(self.ink) + np.array([0.5, self.top + 0.5])) / HEIGHT


@dataclass(frozen=True, order=True)
class Font:
    """One face of a font file. It holds no open file, so there can be any number of them."""

    path: Path
    index: int = 0

    @property
    def name(self) -> str:
        """The file's name, with the face's number if it is not the first of a collection."""
        return f"{self.path.name}#{self.index}" if self.index else self.path.name

    def missing(self, characters: str) -> str:
        """Those of `characters` that the font's table lacks. Pillow would draw a box for them."""
        known = _code_points(self)
        return "".join(character for character in characters if ord(character) not in known)

    def glyph(self, character: str) -> Glyph | None:
        """The glyph, from a cache; None if it is missing or has no ink."""
        return _glyph(self, character)


def list_fonts(sources: FontSources = None) -> list[Font]:
    """Every face in `sources`, not yet vetted, in a fixed order."""
    if sources is None:
        from matplotlib.font_manager import findSystemFonts

        files = [*map(Path, findSystemFonts()), *_font_files(matplotlib_fonts())]
    else:
        paths = [sources] if isinstance(sources, str | os.PathLike) else sources
        files = [file for path in paths for file in _font_files(Path(path))]
    unique = {file.resolve() for file in files}
    return sorted(Font(file, index) for file in unique for index in range(_face_count(file)))


def matplotlib_fonts() -> Path:
    """The folder of the fonts that Matplotlib brings, which every installation therefore has."""
    import matplotlib

    return Path(matplotlib.get_data_path()) / "fonts" / "ttf"


def _font_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DigitryError(f"{path}: no such font file or folder")
    files = [file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and file.is_file()]
    if not files:
        raise DigitryError(f"{path}: holds no font files ({', '.join(sorted(SUFFIXES))})")
    return files


def _face_count(file: Path) -> int:
    if file.suffix.lower() not in {".ttc", ".otc"}:
        return 1
    try:
        with file.open("rb") as stream:
            return int(readTTCHeader(stream).numFonts)
    except Exception:  # fontTools has no one error for a damaged file; vetting will name this one
        return 1


@lru_cache(maxsize=2048)
def _code_points(font: Font) -> "_CodePoints":
    try:
        with font.path.open("rb") as stream:
            tables = TTFont(stream, fontNumber=font.index, lazy=True)
            # Made-up glyph names save fontTools from parsing the outlines to learn the real ones.
            tables.setGlyphOrder([str(number) for number in range(tables["maxp"].numGlyphs)])
            return _CodePoints(code for code, name in (tables.getBestCmap() or {}).items() if name != "0")
    except Exception as error:  # as above
        cause = error if isinstance(error, OSError | TTLibError | ImportError) else "its tables are damaged"
        raise DigitryError(f"{font.path}: cannot be read as a font: {cause}") from error


class _CodePoints:
    """A set of numbers at four bytes each, since one font can hold a million."""

    def __init__(self, codes: Iterable[int]) -> None:
        self._codes = np.sort(np.fromiter(codes, np.int32))

    def __contains__(self, code: int) -> bool:
        place = self._codes.searchsorted(np.int32(code))
        return bool(place < len(self._codes) and self._codes[place] == code)


@lru_cache(maxsize=32)  # Windows allows about 512 open fonts
def _open(font: Font) -> ImageFont.FreeTypeFont:
    """The face at the size that makes its digits `HEIGHT` tall, and at a regular weight if that varies."""

    def at(size: float) -> ImageFont.FreeTypeFont:
        face = ImageFont.FreeTypeFont(font.path, size, font.index, layout_engine=ImageFont.Layout.BASIC)
        try:
            axes = face.get_variation_axes()
        except OSError:
            return face
        # Only the weight axis spans hundreds, and its default is sometimes a hairline.
        ranges = [(axis["minimum"] or 0, axis["default"] or 0, axis["maximum"] or 0) for axis in axes]
        face.set_variation_by_axes(
            [400 if low <= usual < 400 <= high else usual for low, usual, high in ranges]
        )
        return face

    # An 8 has full height even among old-style figures.
    top = -70.0 if font.missing("8") else at(100).getbbox("8", anchor="ls")[1]
    return at(100 * HEIGHT / min(max(-top, 35), 110))


@lru_cache(maxsize=150_000)
def _glyph(font: Font, character: str) -> Glyph | None:
    if font.missing(character):
        return None
    try:
        face = _open(font)
        left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
        if max(right - left, bottom - top) > 20 * HEIGHT:
            return None
        picture = Image.new("L", (right - left + 2, bottom - top + 2))
        ImageDraw.Draw(picture).text((1 - left, 1 - top), character, 255, face, anchor="ls")
    except OSError as error:
        raise DigitryError(
            f"{font.path}: cannot be drawn, as with colour and bitmap fonts: {error}"
        ) from error
    box = picture.getbbox()
    if box is None:
        return None
    ink = np.asarray(picture.crop(box))
    return Glyph(ink, left + box[0] - 1, HEIGHT + top + box[1] - 1, face.getlength(character))
