"""The words of a PDF's page, where they can be trusted. Points are complex numbers, x + iy."""

import ctypes
import math
import re
import unicodedata
from contextlib import closing
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from digitry.imaging.pdf import MOST_DRAWN_PIXELS, CheckSize, drawing_scale

UNKNOWN = "\ufffd"
HEIGHT = 0.7
"""Of digits and capitals, in sizes of the type."""
SPACE = 0.16
"""A wider gap, in heights of the line, parts two words. Fonts' own spaces are about 0.22."""
PROOF_EM = 12
"""Pixels to the size of the type, in the small picture that shows the page's rules."""
MOST_BROKEN, MOST_HIDDEN = 0.1, 0.3
"""With a larger share of such words, the page's text is not used."""
LEADER = re.compile(r"(?:[.·_] ?){3,}(?:[·_]|\.(?!\d)|(?<! )\.)|…(?: ?[….])+")
RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
# PDFium marks a hyphen at the end of a line with 2. The others are the bullets of Symbol and Wingdings.
SPELT = {2: "-", 0xAD: "-", 0xFFFE: "-", 0xF0B7: "•", 0xF0A7: "▪", 0xF0D8: "➢", 0xF0FC: "✓"}


class Typeset(NamedTuple):
    """A page's own words, in pixels of the picture that `load_image` gives of it."""

    texts: list[str]
    corners: np.ndarray
    """(words, 4), clockwise from the top left of each. A box is as tall as the font's digits."""
    shape: tuple[int, int]
    proof: np.ndarray
    """A smaller picture of the page, in grey."""

    @property
    def zoom(self) -> float:
        """Of that picture. Sides are rounded, so only the longer one tells it well enough."""
        return max(self.proof.shape) / max(self.shape)


def typeset(page: pdfium.PdfPage, check_size: CheckSize) -> Typeset | None:
    """None if the page has no text, or text that is hidden under a scan or whose encoding is broken."""
    things = list(page.get_objects())
    scale = drawing_scale(page, things, check_size)
    with closing(page.get_textpage()) as text:
        texts, corners, shown = _words(text.raw, _hidden(things))
    if not texts or np.mean(~shown) > MOST_HIDDEN or np.mean([UNKNOWN in own for own in texts]) > MOST_BROKEN:
        return None
    width, height = page.get_size()
    em = float(np.median(abs(corners[:, 3] - corners[:, 0]))) / HEIGHT
    small = min(PROOF_EM / max(em, 1), math.sqrt(MOST_DRAWN_PIXELS / max(width * height, 1)))
    with closing(page.render(scale=small, grayscale=True)) as bitmap:
        proof = bitmap.to_numpy().reshape(bitmap.height, -1).copy()
    shape = math.ceil(height * scale), math.ceil(width * scale)
    kept = [own for own, visible in zip(texts, shown, strict=True) if visible]
    return Typeset(kept, _on_picture(page, corners[shown], shape), shape, proof)


def _on_picture(page: pdfium.PdfPage, points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The page's crop box and rotation count."""
    converter = pdfium.PdfPosConv(page, (0, 0, shape[1], shape[0], 0))
    origin, right, down = (complex(*converter.to_page(*at)) for at in ((0, 0), (shape[1], 0), (0, shape[0])))
    return (
        shape[1] * ((points - origin) / (right - origin)).real
        + 1j * shape[0] * ((points - origin) / (down - origin)).real
    )


def _address(handle: object) -> int:
    return ctypes.addressof(handle.contents) if handle else 0  # type: ignore[attr-defined]


def _hidden(things: list[pdfium.PdfObject]) -> set[int]:
    """The addresses of the texts that are not painted, or that a later picture covers."""
    hidden, covers, alpha = set(), list[tuple[float, ...]](), ctypes.c_uint()
    for thing in reversed(things):
        if thing.type == raw.FPDF_PAGEOBJ_IMAGE:
            covers = sorted([*covers, _bounds(thing)], key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))[
                :8
            ]
        elif thing.type == raw.FPDF_PAGEOBJ_TEXT:
            unpainted = raw.FPDFTextObj_GetTextRenderMode(thing.raw) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            clear = raw.FPDFPageObj_GetFillColor(thing.raw, alpha, alpha, alpha, alpha) and not alpha.value
            left, bottom, right, top = _bounds(thing) if covers else (0, 0, 0, 0)
            if (
                unpainted
                or clear
                or any(a <= left and b <= bottom and c >= right and d >= top for a, b, c, d in covers)
            ):
                hidden.add(_address(thing.raw))
    return hidden


def _bounds(thing: pdfium.PdfObject) -> tuple[float, ...]:
    """On the page, for a thing within forms too."""
    bounds = thing.get_bounds()
    while thing := thing.container:
        bounds = thing.get_matrix().on_rect(*bounds)
    return tuple(bounds)


def _character(code: int) -> str:
    if code in SPELT:
        return SPELT[code]
    own = chr(code) if code < 0x110000 else UNKNOWN
    return UNKNOWN if unicodedata.category(own) in ("Cc", "Co", "Cn") and own not in "\t\r\n" else own


def _words(text: object, hidden: set[int]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Each word's text, its corners in the page's own units, and whether it shows."""
    count = max(raw.FPDFText_CountChars(text), 0)
    codes = list(map(raw.FPDFText_GetUnicode, repeat(text), range(count)))
    spelt = {code: _character(code) for code in set(codes)}
    letters = LEADER.sub(lambda dots: " " * len(dots[0]), "".join(map(spelt.__getitem__, codes)))
    written = [index for index, letter in enumerate(letters) if not letter.isspace()]
    if not written:
        return [], np.zeros((0, 4), complex), np.zeros(0, bool)
    rectangles = (raw.FS_RECTF * len(written))()
    for index, rectangle in zip(written, rectangles, strict=True):
        raw.FPDFText_GetLooseCharBox(text, index, rectangle)
    left, top, right, bottom = np.nan_to_num(np.frombuffer(rectangles, np.float32).reshape(-1, 4).T)
    across = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
    down = np.maximum(bottom[1:] - top[:-1], bottom[:-1] - top[1:])
    size = np.maximum(top - bottom, right - left)
    parted = np.maximum(across, down) > SPACE * np.maximum(size[1:], size[:-1])
    # PDFium makes up spaces of its own, also where letters are only kerned or raised.
    for place in np.flatnonzero(~parted & (np.diff(written) > 1)).tolist():
        parted[place] = not raw.FPDFText_IsGenerated(text, written[place] + 1)
    starts = np.flatnonzero(np.r_[True, parted]).tolist()
    lows, highs = (
        way.reduceat(x, starts) + 1j * way.reduceat(y, starts)
        for way, x, y in ((np.minimum, left, bottom), (np.maximum, right, top))
    )
    moved = np.r_[0, np.cumsum((np.diff(top) != 0) & (np.diff(left) != 0))]
    mixed = moved[np.r_[starts[1:], len(written)] - 1] > moved[starts]
    texts, settings, shown, bare = [], [], [], "".join(letters.split())
    for start, end, uneven in zip(starts, [*starts[1:], len(written)], mixed.tolist(), strict=True):
        first = written[start]
        own, (base, up) = bare[start:end], _setting(text, first)
        if uneven and up:
            own, base, up = _with_raised(text, own, written[start:end])
        if raw.FPDFText_HasUnicodeMapError(text, first) == 1:
            own = UNKNOWN * len(own)
        if up:
            texts.append(own if own.isascii() else _composed(own))
            shown.append(not hidden or _address(raw.FPDFText_GetTextObject(text, first)) not in hidden)
        settings.append((base, up))
    bases, ups = np.array(settings, complex).T
    bases, ups, lows, highs = (own[ups != 0, None] for own in (bases, ups, lows, highs))
    along = -1j * ups / abs(ups)
    boxes = np.hstack([lows, highs, lows.real + 1j * highs.imag, highs.real + 1j * lows.imag])
    reach = np.sort(((boxes - bases) / along).real)
    corners = bases + reach[:, [0, 3, 3, 0]] * along + HEIGHT * ups * (1, 1, 0, 0)
    return texts, corners, np.array(shown, bool)


def _composed(word: str) -> str:
    """With pairs of surrogates, and letters and their accents, as one character each."""
    return unicodedata.normalize("NFC", word.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _setting(text: object, index: int) -> tuple[complex, complex]:
    """A character's origin, and the step of one size of its type upward."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetMatrix(text, index, matrix)
    along = complex(matrix.a, matrix.b)
    size = (
        raw.FPDFText_GetFontSize(text, index) * abs((complex(matrix.c, matrix.d) / along).imag)
        if along
        else 0
    )
    return complex(x.value, y.value), 1j * along * size


def _with_raised(text: object, word: str, indices: list[int]) -> tuple[str, complex, complex]:
    """A word of mixed type, with its raised digits as such, so that 48² is not 482, and its main setting."""
    settings = [_setting(text, index) for index in indices]
    base, up = max(settings, key=lambda setting: round(abs(setting[1]), 1))
    raised = [((origin - base) / up).real > 0.15 and abs(own) < 0.95 * abs(up) for origin, own in settings]
    return (
        "".join(own.translate(RAISED) if high else own for own, high in zip(word, raised, strict=True)),
        base,
        up,
    )
