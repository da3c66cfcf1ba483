"""The pages of a PDF, as pictures."""

import atexit
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO

import pypdfium2 as pdfium
from PIL import Image

from digitry.errors import DigitryError
from digitry.imaging.books import book_of, close_kept

DOTS_AN_INCH = 200
MOST_DRAWN_PIXELS = 25_000_000
"""A page that would be larger is drawn with fewer dots, unless it is a scan."""
HELD_BYTES = 32 << 20
"""PDFium keeps all that it has read, so a document is opened again after about this much."""
_PDFIUM = threading.RLock()  # It may be called from only one thread at a time.

atexit.register(close_kept)  # Before pypdfium2 shuts its library down, which was registered earlier.

CheckSize = Callable[[int, int], None]


class Document:
    def __init__(self, file: IO[bytes]) -> None:
        self._bytes = file.seek(0, os.SEEK_END)
        self.pdf = pdfium.PdfDocument(file)
        self.pdf.init_forms()
        self.pages, self.loaded = len(self.pdf), 0

    def worth_keeping(self) -> bool:
        return self.pages > 1 and self.loaded * self._bytes < HELD_BYTES * self.pages

    def close(self) -> None:
        with _PDFIUM:
            self.pdf.close()


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Document]:
    try:
        with _PDFIUM, book_of(file, Document) as document:
            yield document
    except pdfium.PdfiumError as error:
        locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
        raise DigitryError(
            "is a PDF that needs a password" if locked else f"is a damaged PDF: {error}"
        ) from error


def count_pages(file: IO[bytes]) -> int:
    with _opened(file) as document:
        return document.pages


@contextmanager
def opened_page(file: IO[bytes], index: Callable[[int], int]) -> Iterator[pdfium.PdfPage]:
    """`index` chooses the page, given how many there are."""
    with _opened(file) as document:
        number = index(document.pages)
        document.loaded += 1
        if document.pdf.formenv:  # What is filled into a form becomes part of the page's text.
            with closing(document.pdf[number]) as page:
                pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
        with closing(document.pdf[number]) as page:
            yield page


def drawing_scale(page: pdfium.PdfPage, things: list[pdfium.PdfObject], check_size: CheckSize) -> float:
    """Pixels to the point. A scan keeps its own. `check_size` sees each picture before it is decoded."""
    area = max(math.prod(page.get_size()), 1)
    pictures = [thing for thing in things if isinstance(thing, pdfium.PdfImage)]
    for picture in pictures:
        check_size(*picture.get_px_size())
    if len(things) == len(pictures) == 1:
        left, bottom, right, top = pictures[0].get_bounds()
        if (covered := (right - left) * (top - bottom)) > 0.8 * area:
            # Sides are rounded up, so a scale that is a hair too large would add a pixel.
            return math.sqrt(math.prod(pictures[0].get_px_size()) / covered) * (1 - 1e-6)
    return min(DOTS_AN_INCH / 72, math.sqrt(MOST_DRAWN_PIXELS / area))


def draw_page(page: pdfium.PdfPage, check_size: CheckSize) -> Image.Image:
    scale = drawing_scale(page, list(page.get_objects()), check_size)
    check_size(*(math.ceil(side * scale) for side in page.get_size()))
    with closing(page.render(scale=scale)) as bitmap:
        return bitmap.to_pil()
