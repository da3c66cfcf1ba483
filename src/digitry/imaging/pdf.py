"""The pages of a PDF, as pictures."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO

import pypdfium2 as pdfium
from PIL import Image

from digitry.errors import DigitryError

DOTS_AN_INCH = 200
MOST_DRAWN_PIXELS = 25_000_000
"""A page that would be larger is drawn with fewer dots, unless it is a scan."""
_PDFIUM = threading.Lock()  # It may be called from only one thread at a time.


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[pdfium.PdfDocument]:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(file)) as document:
            yield document
    except pdfium.PdfiumError as error:
        locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
        raise DigitryError(
            "is a PDF that needs a password" if locked else f"is a damaged PDF: {error}"
        ) from error


def count_pages(file: IO[bytes]) -> int:
    with _opened(file) as document:
        return len(document)


def draw_page(file: IO[bytes], index: int, check_size: Callable[[int, int], None]) -> Image.Image:
    """A scan keeps its own pixels. `check_size` sees the size of every picture before it is decoded."""
    with _opened(file) as document:
        document.init_forms()
        page = document[index]
        width, height = page.get_size()
        area, things = max(width * height, 1), list(page.get_objects())
        pictures = [thing for thing in things if isinstance(thing, pdfium.PdfImage)]
        for picture in pictures:
            check_size(*picture.get_px_size())
        scale = min(DOTS_AN_INCH / 72, math.sqrt(MOST_DRAWN_PIXELS / area))
        if len(things) == len(pictures) == 1:
            left, bottom, right, top = pictures[0].get_bounds()
            if (covered := (right - left) * (top - bottom)) > 0.8 * area:
                # Sides are rounded up, so a scale that is a hair too large would add a pixel.
                scale = math.sqrt(math.prod(pictures[0].get_px_size()) / covered) * (1 - 1e-6)
        check_size(math.ceil(width * scale), math.ceil(height * scale))
        with closing(page.render(scale=scale)) as bitmap:
            return bitmap.to_pil()
