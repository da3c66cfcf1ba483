"""Reading the drawing pad."""

from typing import Any

from digitry.imaging.lines import cut
from digitry.imaging.load import Picture, load_image
from digitry.imaging.normalise import normalise_glyph
from digitry.reading.classifier import Classifier
from digitry.reading.patterns import Expectation
from digitry.reading.reader import NumberReader
from digitry.reading.rectify import Patch
from digitry.reading.results import Reading
from digitry.studio.pixels import raster

FULL_INK = 2.5
"""A reader's view is in standard deviations of the picture, and ink reaches about this many."""


def read_sketch(model: Classifier | NumberReader, picture: Picture) -> dict[str, Any]:
    """The model's result, and as `seen` the pixels that its network was given."""
    grey = load_image(picture)
    if isinstance(model, Classifier):
        glyph = normalise_glyph(grey)
        return model.classify_glyphs(glyph[None], threads=1)[0].to_dict() | {"seen": raster(glyph)}
    # The stages of `read`, less the search that a pad does not need, and keeping hold of the looks.
    pipeline = model.pipeline(threads=1)
    (line,) = pipeline.lines([Patch.whole(grey)])
    word, looks = pipeline.decoder.decode_as(line, Expectation()), line.numbers
    numbers = [word.number] if word and word.number else []
    view = model.levelling(cut(grey, looks[0].window))
    return Reading(tuple(numbers)).to_dict() | {"seen": raster(view / FULL_INK)}
