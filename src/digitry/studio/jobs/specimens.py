"""Fonts and generated samples, for the Train view. A request names a font by an id, never by its path."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.normalise import SIZE
from digitry.studio.pixels import raster
from digitry.studio.settings import Source, Training
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import check_alphabet, find_fonts
from digitry.synth.glyphs import GlyphSampler
from digitry.synth.ink import strokes
from digitry.synth.ink.pen import bounds
from digitry.teaching.glyph_network import Method

SAMPLES_SHOWN = 60
SPECIMEN = (20, 120)


@lru_cache(8)
def _usable(alphabet: str) -> dict[str, list[Font]]:
    """The usable faces of each font file, by the file's id."""
    files: dict[str, list[Font]] = {}
    for font in find_fonts(alphabet):
        files.setdefault(hashlib.sha256(os.fsencode(font.path)).hexdigest()[:12], []).append(font)
    return files


def _chosen(source: Source) -> list[Font]:
    usable = _usable(check_alphabet(source.alphabet))
    if unknown := set(source.fonts or ()) - usable.keys():
        raise DigitryError(f"fonts: {min(unknown)!r} is not the id of a font that has this alphabet")
    return [font for name in dict.fromkeys(source.fonts or usable) for font in usable[name]]


def _files(source: Source) -> list[Path] | None:
    """What `train` takes as `fonts`."""
    files = sorted({font.path for font in _chosen(source)})
    return files if source.fonts else None


def fonts(source: Source) -> list[dict[str, Any]]:
    alphabet = check_alphabet(source.alphabet)
    return [
        {"id": name, "name": font.path.stem, "path": str(font.path), "specimen": _specimen(font, alphabet)}
        for name, (font, *_) in sorted(_usable(alphabet).items(), key=lambda item: item[1][0].name.lower())
    ]


def _specimen(font: Font, alphabet: str) -> dict[str, Any]:
    strip = np.zeros(SPECIMEN, np.float32)
    glyphs = [
        glyph for character in alphabet[: SPECIMEN[1] // SPECIMEN[0]] if (glyph := font.glyph(character))
    ]
    for place, glyph in enumerate(glyphs):
        height, width = (max(round(side * SPECIMEN[0] / max(glyph.ink.shape)), 1) for side in glyph.ink.shape)
        left = place * SPECIMEN[0] + (SPECIMEN[0] - width) // 2
        strip[-height:, left : left + width] = cv2.resize(
            glyph.ink, (width, height), interpolation=cv2.INTER_AREA
        )
    return raster(strip / 255)


def samples(source: Source) -> dict[str, Any]:
    alphabet = check_alphabet(source.alphabet)
    sampler = GlyphSampler(alphabet, find_fonts(alphabet, _files(source)), source.plain)
    pixels, labels = sampler.draw(SAMPLES_SHOWN, np.random.default_rng(source.seed))
    return {
        "labels": [alphabet[label] for label in labels],
        "pictures": raster(pixels.reshape(-1, SIZE, SIZE)),
    }


def training_options(training: Training) -> dict[str, Any]:
    """The keywords for `digitry.train`, checked as far as they can be before it starts."""
    options = training.model_dump(exclude_none=True)
    options["alphabet"] = check_alphabet(training.alphabet)
    if files := _files(training):
        options["fonts"] = list(map(str, files))
    if len(options["alphabet"]) < 2:
        raise DigitryError("alphabet: needs at least two different characters")
    if training.net != "rosenblatt":
        Method(**{name: value for name, value in options.items() if name in Method.__annotations__})
    return options


def handwriting() -> dict[str, list[dict[str, Any]]]:
    """Each character of the stroke font a few times in its usual form, for typing on the pad."""
    rng = np.random.default_rng(0)

    def written(character: str) -> dict[str, Any]:
        path = strokes.write(character, rng, form=0, care=0.7).round(3)
        parts = np.split(path, np.flatnonzero(np.isnan(path[:, 0])) + 1)
        return {"width": float(bounds(path)[1][0]), "strokes": [part[:-1].tolist() for part in parts[:-1]]}

    return {character: [written(character) for _ in range(4)] for character in strokes.CHARACTERS}
