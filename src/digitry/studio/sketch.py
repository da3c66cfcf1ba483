"""Reading the drawing pad."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.imaging.lines import cut
from digitry.imaging.load import Picture, load_image
from digitry.imaging.normalise import normalise_glyph
from digitry.reading.classifier import Classifier
from digitry.reading.reader import NumberReader, Region
from digitry.reading.results import Reading
from digitry.studio.pixels import raster
from digitry.studio.runs import Runs

FULL_INK = 2.5
"""A reader's view is in standard deviations of the picture, and ink reaches about this many."""


def read_sketch(model: Classifier | NumberReader, picture: Picture) -> dict[str, Any]:
    """The model's result, and as `seen` the pixels that its network was given."""
    grey = load_image(picture)
    if isinstance(model, Classifier):
        glyph = normalise_glyph(grey)
        return model.classify_glyphs(glyph[None], threads=1)[0].to_dict() | {"seen": raster(glyph)}
    look = model.examine([Region(grey, single=True)], threads=1)[0][0]
    view = model.levelling(cut(grey, look.window))
    (numbers,) = model.finder(threads=1).read_lines([grey], single=True)  # A pad needs no search.
    return Reading(tuple(numbers)).to_dict() | {"seen": raster(view / FULL_INK)}


def warm_up(runs: Runs) -> None:
    """Load the default models and their kernels, so that the first stroke is as quick as the next."""
    picture = Image.new("L", (96, 48), 255)
    ImageDraw.Draw(picture).text((20, 2), "27", 0, ImageFont.load_default(40))
    for kind in runs.defaults:
        read_sketch(runs.model(None, kind), np.asarray(picture))
