"""What the reading processes do. Reading is partly plain Python, so threads would not use a second core."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from digitry.batch.stream import Outcome
from digitry.errors import DigitryError
from digitry.imaging.load import count_pages, load_image
from digitry.reading.classifier import Classifier
from digitry.reading.models import classify, load, resolve
from digitry.reading.reader import NumberReader, read
from digitry.reading.tables.reader import read_tables

JOBS: dict[str, tuple[Callable[..., Any], type]] = {
    "read": (read, NumberReader),
    "classify": (classify, Classifier),
    "table": (read_tables, NumberReader),
}
MODELS_IN_MEMORY = 8

opened = functools.lru_cache(MODELS_IN_MEMORY)(load)
"""The studio never writes over a model's file, so what has been loaded stays true."""


def answer(job: str, model: str | Path, body: bytes, page: int | None, options: dict[str, Any]) -> str:
    """The `--json` object of a command."""
    function, kind = JOBS[job]
    pages = count_pages(body)
    if pages and pages > 1 and not page:
        raise DigitryError(f"the file has {pages} pages; ask for each in turn, from page=1")
    # A table may come from a PDF's own text, so that job gets the file.
    read_page = (
        functools.partial(function, body, page=page)
        if job == "table"
        else functools.partial(function, load_image(body, page=page))
    )
    result = read_page(model=resolve(opened(model), kind), **options)
    return json.dumps(Outcome("-", result, page=pages and (page or 1)).to_dict())


def warm_up() -> None:
    """Load the shipped models and their kernels, so that the first request is as quick as the next."""
    picture = Image.new("L", (96, 48), 255)
    ImageDraw.Draw(picture).text((20, 2), "27", 0, ImageFont.load_default(40))
    read(picture, model=opened("numbers"))
    classify(picture, model=opened("digits"))
