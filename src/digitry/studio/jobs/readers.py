"""What the reading processes do. Reading is partly plain Python, so threads would not use a second core."""

import functools
import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from digitry.batch.stream import Outcome
from digitry.errors import DigitryError
from digitry.imaging.colour import load_rgb
from digitry.imaging.load import DECODING_ERRORS, Picture, count_pages, load_image
from digitry.reading.classifier import Classifier
from digitry.reading.models import classify, load
from digitry.reading.reader import NumberReader, read
from digitry.reading.resolving import resolve
from digitry.reading.tables.reader import read_tables

JOBS: dict[str, tuple[Callable[..., Any], type]] = {
    "read": (read, NumberReader),
    "classify": (classify, Classifier),
    "table": (read_tables, NumberReader),
}
MODELS_IN_MEMORY = 8
SMALL_BYTES, SMALL_SIDE = 100_000, 400
"""Up to these, a picture is read in about the time that it takes to reach another process and come back."""

opened = functools.lru_cache(MODELS_IN_MEMORY)(load)
"""The studio never writes over a model's file, so what has been loaded stays true."""


def is_small(body: bytes) -> bool:
    """Whether a file is a small picture, by its header alone."""
    if len(body) > SMALL_BYTES:
        return False
    try:
        return max(Image.open(io.BytesIO(body), formats=("JPEG", "PNG", "PPM")).size) <= SMALL_SIDE
    except (Image.DecompressionBombError, *DECODING_ERRORS):
        return False


def answer(job: str, model: str | Path, body: bytes, page: int | None, options: dict[str, Any]) -> str:
    """The `--json` object of a command."""
    function, kind = JOBS[job]
    pages = count_pages(body)
    if pages and pages > 1 and not page:
        raise DigitryError(f"the file has {pages} pages; ask for each in turn, from page=1")
    picture: Picture
    if job == "table":  # It may come from a PDF's own text, so that job gets the file.
        picture, options = body, {**options, "page": page}
    else:  # Needles are read in colour.
        picture = (load_rgb if options.get("dial") else load_image)(body, page=page)
    result = function(picture, model=resolve(opened(model), kind), **options)
    return json.dumps(Outcome("-", result, page=pages and (page or 1)).to_dict())


def warm_up() -> None:
    """Load the shipped models and their kernels, so that the first request is as quick as the next."""
    picture = Image.new("L", (96, 48), 255)
    ImageDraw.Draw(picture).text((20, 2), "27", 0, ImageFont.load_default(40))
    read(picture, model=opened("numbers"))
    classify(picture, model=opened("digits"))
