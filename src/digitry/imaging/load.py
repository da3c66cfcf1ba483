"""Any picture in, an upright array of 8-bit greys out."""

import io
import math
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, TypeGuard

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from digitry.errors import DigitryError, missing_extra
from digitry.imaging.books import book_of
from digitry.imaging.grey import Grey, colour_to_grey, flatten, to_bytes
from digitry.imaging.tiff import TIFF_STARTS, Tiff

if TYPE_CHECKING:
    from digitry.imaging.pdf_text import Typeset

Picture = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[np.generic]

MAX_PIXELS = 80_000_000
MAX_HELD_BYTES = 1 << 30
"""Of a file that must be held whole: one that is piped in, or sent to a cluster."""
SMALL_FILE = 1 << 16
"""A file of up to so many bytes is read at one go."""
# Named, so that a file can never reach a decoder that runs a program, as PostScript's does.
FORMATS: tuple[str, ...] = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
OBLONG = 1.1, 4.5
"""Pixels between so many times as tall as wide, or the reverse, are made square. A fax's are twice."""
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
# What Pillow's decoders raise on damaged files.
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    struct.error,
)
# To stand each EXIF orientation upright: transpose it if it is above 4, then flip it by OpenCV's code.
EXIF_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
ORIENTATION_KEYS = frozenset(("exif", "Raw profile type exif", "xmp", "XML:com.adobe.xmp"))


def load_image(source: Picture, name: str | None = None, page: int | None = None) -> Grey:
    """Decode a path, bytes, a binary file, a PIL image or an array to upright greys of 0-255.

    The result has shape (height, width). It may be read-only, or share memory with `source`. A PDF or TIFF of
    several pages needs `page`, counted from 1. Anything unreadable raises `DigitryError`, whose message
    starts with `name` or the path.
    """
    if _is_loaded(source):  # In a batch, every picture comes by a second time.
        return source
    with _opened(source, name) as opened:
        if isinstance(opened, np.ndarray):
            return _from_array(opened)
        with _as_image(opened, page) as image:
            return _from_image(image)


def load_typeset(source: Picture, name: str | None = None, page: int | None = None) -> "Typeset | None":
    """The words of a PDF's page, if it has some that can be trusted. None for any other picture."""
    with _opened(source, name) as opened:
        if isinstance(opened, np.ndarray | Image.Image) or not _is_pdf(_start(opened)):
            return None
        from digitry.imaging import pdf, pdf_text

        with pdf.opened_page(opened, partial(_page_index, page)) as own:
            return pdf_text.typeset(own, _check_size)


def rereadable(source: Picture, name: str | None = None) -> Picture:
    """The source, or the bytes of one that can be read only once, such as a pipe."""
    if isinstance(source, str | os.PathLike):
        return read_whole(os.fspath(source), name or os.fspath(source)) if _is_pipe(source) else source
    once = hasattr(source, "seekable") and not source.seekable()
    return read_whole(source, name or "the picture") if once else source  # type: ignore[arg-type]


def _is_pipe(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113 (Path raises on a long name)


def _is_loaded(source: object) -> TypeGuard[Grey]:
    return (
        type(source) is np.ndarray
        and (source.dtype, source.ndim, source.flags.c_contiguous) == (np.uint8, 2, True)
        and 0 < source.size <= MAX_PIXELS
        and cv2.norm(source, cv2.NORM_INF) > 1
    )


def load_pages(source: Picture, name: str | None = None) -> Iterator[Grey]:
    """Each page of a PDF or a TIFF in turn, or the one picture of any other source."""
    source = rereadable(source, name)
    for page in range(1, (count_pages(source, name) or 1) + 1):
        yield load_image(source, name, page)


def load_colours(source: Picture, name: str | None = None, page: int | None = None) -> Image.Image:
    """The picture that `load_image` gives, as a new RGB image with the colours that it had."""
    with _opened(source, name) as opened:
        if isinstance(opened, np.ndarray):
            grey = _from_array(opened)
            return Image.fromarray(to_bytes(opened) if opened.shape == (*grey.shape, 3) else grey).convert(
                "RGB"
            )
        with _as_image(opened, page) as image:
            _check_size(*image.size)
            solid = not image.has_transparency_data or (
                image.mode == "RGBA" and image.getchannel("A").getextrema()[0] == 255
            )
            if not solid or image.mode not in ("RGB", "RGBA", "P", "CMYK", "YCbCr"):
                return Image.fromarray(_from_image(image)).convert("RGB")
            image.load()
            colours = Image.new("RGB", image.size)
            colours.paste(image)
            if (size := _square_size(image)) != image.size:
                colours = colours.resize(size, Image.Resampling.BILINEAR)
            colours.getexif()[ExifTags.Base.Orientation] = _orientation(image)
        del image
        ImageOps.exif_transpose(colours, in_place=True)
        return colours


def count_pages(source: Picture, name: str | None = None) -> int | None:
    """The pages of a PDF, or of a TIFF that has several. None for any other picture."""
    with _opened(source, name) as opened:
        if isinstance(opened, np.ndarray | Image.Image):
            return None
        start = _start(opened)
        if _is_pdf(start):
            from digitry.imaging import pdf

            return pdf.count_pages(opened)
        if not start.startswith(TIFF_STARTS):
            return None
        with book_of(opened, Tiff) as tiff:
            return tiff.pages if tiff.pages > 1 else None


def read_whole(source: str | IO[bytes], name: str) -> bytes:
    """The bytes of a file or a pipe, not decoded."""
    with _opened(source, name) as file:
        return _held(file)  # type: ignore[arg-type]


def _held(file: IO[bytes]) -> bytes:
    content = bytearray()
    while part := file.read(1 << 16):
        content += part
        if len(content) > MAX_HELD_BYTES:
            raise DigitryError(f"is over the limit of {MAX_HELD_BYTES:,} bytes")
    return bytes(content)


@contextmanager
def _opened(source: Picture, name: str | None) -> Iterator[IO[bytes] | Image.Image | NDArray[np.generic]]:
    """The source as a file that can seek, an image or an array. Whatever goes wrong with it gets its name."""
    try:
        if isinstance(source, str | os.PathLike):
            # Path would cost a tenth of a small file's time, and so would the system calls of each seek.
            with open(source, "rb", buffering=0) as raw:  # noqa: PTH123
                if (
                    stat.S_ISREG((status := os.fstat(raw.fileno())).st_mode)
                    and 0 < status.st_size <= SMALL_FILE
                ):
                    yield io.BytesIO(raw.readall())
                else:
                    with io.BufferedReader(raw) as file:
                        yield file if file.seekable() else io.BytesIO(_held(file))
        elif isinstance(source, bytes | bytearray | memoryview):
            yield io.BytesIO(source)
        elif hasattr(source, "read"):
            yield source if source.seekable() else io.BytesIO(_held(source))  # type: ignore[union-attr, arg-type]
        else:
            yield source if isinstance(source, Image.Image) else np.asarray(source)
    except (Image.DecompressionBombError, *DECODING_ERRORS) as error:
        name = name or (os.fspath(source) if isinstance(source, str | os.PathLike) else "the picture")
        raise DigitryError(f"{name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, DigitryError):
        return str(error)
    if isinstance(error, UnidentifiedImageError):
        return "is not a PNG, JPEG, BMP, GIF, TIFF, WebP or HEIC picture or a PDF, or is damaged"
    if isinstance(error, Image.DecompressionBombError):
        return f"has more than the limit of {MAX_PIXELS:,} pixels; scale it down"
    reason = getattr(error, "strerror", None)
    return f"cannot be opened: {reason}" if reason else f"is damaged: {error}"


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(1024)
    if not start:
        raise DigitryError("is empty")
    return start


def _is_pdf(start: bytes) -> bool:
    """Some text may stand before a PDF's header."""
    before, header, _ = start.partition(b"%PDF-")
    return bool(header) and b"\0" not in before


@contextmanager
def _as_image(file: IO[bytes] | Image.Image, page: int | None) -> Iterator[Image.Image]:
    """Not yet decoded, unless it is the page of a PDF."""
    if isinstance(file, Image.Image):
        yield file
    elif _is_pdf(start := _start(file)):
        from digitry.imaging import pdf

        with pdf.opened_page(file, partial(_page_index, page)) as own:
            drawn = pdf.draw_page(own, _check_size)
        yield drawn
    elif start.startswith(TIFF_STARTS):
        with book_of(file, Tiff) as tiff:
            yield tiff.page(_page_index(page, tiff.pages))
    else:
        _page_index(page, 1)
        if heif := start[4:8] == b"ftyp" and start[8:12] in HEIF_BRANDS:
            _enable_heif()
        yield Image.open(file, formats=("HEIF", "AVIF") if heif else FORMATS)


def _page_index(page: int | None, count: int) -> int:
    if page is None and count > 1:
        raise DigitryError(
            f"has {count} pages, and one picture is needed here; digitry.load_pages gives each"
        )
    if page is not None and not 1 <= page <= count:
        raise DigitryError(f"has no page {page}")
    return (page or 1) - 1


def _enable_heif() -> None:
    try:
        from pillow_heif import register_heif_opener
    except ImportError as error:
        raise missing_extra("is a HEIC photo, which", "heic", "pillow-heif") from error
    register_heif_opener()


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise DigitryError(f"is {width}×{height}, over the limit of {MAX_PIXELS:,} pixels; scale it down")
    if width * height == 0:
        raise DigitryError("has no pixels")


def _from_image(image: Image.Image) -> Grey:
    _check_size(*image.size)
    key = _transparent_colour(image)
    image.load()
    grey, alpha = _grey_and_alpha(image, key)
    if alpha is not None and alpha.min() < 255:
        grey = flatten(grey, alpha)
    if (size := _square_size(image)) != image.size:
        grey = np.asarray(cv2.resize(grey, size), np.uint8)
    # Turning the greys is several times cheaper than turning the colours.
    orientation = _orientation(image)
    if 4 < orientation <= 8:
        grey = np.asarray(cv2.transpose(grey), np.uint8)
    return (
        np.asarray(cv2.flip(grey, EXIF_FLIPS[orientation]), np.uint8) if orientation in EXIF_FLIPS else grey
    )


def _square_size(image: Image.Image) -> tuple[int, int]:
    """The size at which the pixels are square. Only a file that has just been opened says what they are."""
    stated = filter(None, map(image.info.get, ("dpi", "resolution", "aspect", "jfif_density")))
    across, down = map(float, next(stated, (1, 1)) if image.format else (1, 1))
    if not (across > 0 and down > 0 and OBLONG[0] < max(across / down, down / across) < OBLONG[1]):
        return image.size
    size = round(image.width * max(down / across, 1)), round(image.height * max(across / down, 1))
    _check_size(*size)
    return size


def _orientation(image: Image.Image) -> int:
    if image.format in ("PNG", "JPEG") and ORIENTATION_KEYS.isdisjoint(image.info):
        return 1  # Asking Pillow would take a tenth of a small picture's time.
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except DECODING_ERRORS:
        return 1  # Viewers, too, show a photo whose EXIF block is broken as it is stored.


def _transparent_colour(image: Image.Image) -> NDArray[np.int64] | None:
    """The one colour that a grey or RGB picture declares transparent, in the units of its decoded pixels.

    Pillow cuts the pixels of a 16-bit colour PNG to 8 bits but not this key, and then forgets the depth.
    """
    if "transparency" not in image.info or image.mode not in ("L", "RGB", "I", "I;16"):
        return None
    key = np.array(image.info["transparency"], np.int64)
    tiles = getattr(image, "tile", None)
    deep = bool(tiles and tiles[0].args == "RGB;16B") or (image.mode == "RGB" and key.max() > 255)
    return key >> 8 if deep else key


def _grey_and_alpha(image: Image.Image, key: NDArray[np.int64] | None) -> tuple[Grey, Grey | None]:
    alpha = None
    if key is not None:
        opaque = (np.atleast_3d(np.asarray(image)) != key).any(axis=2)
        alpha = opaque * np.uint8(255)
    elif image.has_transparency_data:
        if image.mode not in ("LA", "RGBA"):
            image = image.convert("LA" if image.mode == "La" else "RGBA")
        alpha = np.asarray(image.getchannel("A"))

    if image.mode == "L":
        return np.asarray(image), alpha
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return to_bytes(np.asarray(image)), alpha
    if image.mode in ("1", "LA"):
        return np.asarray(image.convert("L")), alpha
    return colour_to_grey(image if image.mode in ("RGB", "RGBA") else image.convert("RGB")), alpha


def _from_array(array: NDArray[np.generic]) -> Grey:
    shape = array.shape
    if array.ndim == 0:
        raise DigitryError("must be a path, bytes, a PIL image or an array of pixels")
    if array.ndim == 1 and math.isqrt(array.size) ** 2 == array.size:
        array = array.reshape(math.isqrt(array.size), math.isqrt(array.size))
    if array.ndim == 4 and shape[0] == 1:
        array = array[0]
    if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3, 4):
        array = np.moveaxis(array, 0, 2)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and not (array.ndim == 3 and array.shape[2] in (2, 3, 4)):
        raise DigitryError(f"has shape {shape}, not (height, width) or (height, width, 1 to 4 channels)")
    _check_size(array.shape[1], array.shape[0])
    pixels = np.ascontiguousarray(to_bytes(array))
    return pixels if pixels.ndim == 2 else _from_image(Image.fromarray(pixels))
