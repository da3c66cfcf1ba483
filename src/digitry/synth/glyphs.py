"""Labelled samples of single glyphs, made from fonts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import cv2
import numpy as np

from digitry.checks import check_whole
from digitry.imaging.normalise import SIZE, normalise_glyph
from digitry.synth import glyph_pictures
from digitry.synth.effects import pick
from digitry.synth.fonts.faces import Font, FontSources
from digitry.synth.fonts.vetting import DIGITS, check_alphabet, find_fonts
from digitry.synth.glyph_pictures import Kind, Shapes

KINDS: dict[str, Kind] = {
    "written": glyph_pictures.written,
    "on paper": glyph_pictures.on_paper,
    "sign": glyph_pictures.sign,
    "wheel": glyph_pictures.wheel,
    "display": glyph_pictures.display,
}
MIX = {"written": 0.72, "on paper": 0.08, "sign": 0.1, "wheel": 0.05, "display": 0.05}
"""How often each kind is drawn, unless a sampler is told otherwise."""

MOST_SAMPLES = 2_000_000
"""The most that `font_samples` returns at once: 8 GB."""

_ROW = 4  # glyphs drawn together
_RUN = 64  # doing one job many times over keeps its code in the processor's cache, and saves a quarter


class GlyphSampler:
    """Draws normalised samples of an alphabet, in the fonts given, which should be vetted.

    With `plain`, a sample is a font's glyph as it stands: no pen, warp or scene.
    """

    def __init__(
        self, alphabet: str, fonts: Sequence[Font], plain: bool = False, mix: Mapping[str, float] = MIX
    ) -> None:
        self.alphabet, self.fonts, self.plain, self.mix = alphabet, list(fonts), plain, dict(mix)
        self._shapes = Shapes.of(alphabet, fonts)

    @classmethod
    def find(cls, alphabet: str = DIGITS, fonts: FontSources = None, plain: bool = False) -> "GlyphSampler":
        """A sampler on the usable fonts among these files and folders, or among those of this machine."""
        alphabet = check_alphabet(alphabet)
        return cls(alphabet, find_fonts(alphabet, fonts), plain)

    def draw(self, count: int, rng: np.random.Generator, junk: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Shuffled (count, 32, 32) float32 samples, and their places in the alphabet, in equal numbers.

        A share `junk` shows no glyph, and is labelled `len(alphabet)`.
        """
        classes, glyphs = len(self.alphabet), count - int(junk * count)
        labels = np.full(count, classes)
        labels[:glyphs] = rng.permutation(np.resize(rng.permutation(classes), glyphs))
        text = "".join(self.alphabet[label] for label in labels[:glyphs])
        places = rng.permutation(count)
        pixels = np.empty((count, SIZE, SIZE), np.float32)
        pictures = self._pictures(text, count - glyphs, rng)
        for start in range(0, count, _RUN):
            pixels[places[start : start + _RUN]] = list(map(normalise_glyph, list(islice(pictures, _RUN))))
        return pixels, labels[np.argsort(places)]

    def each_glyph(self) -> Iterator[tuple[str, Font, np.ndarray]]:
        """Every glyph of every font once, plain and normalised."""
        for font in self.fonts:
            for character in self.alphabet:
                if glyph := font.glyph(character):
                    yield character, font, normalise_glyph(_on_white(glyph.ink))

    def _pictures(self, text: str, junk: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        if self.plain:
            glyphs = (pick(rng, self._shapes.printed[character]).glyph(character) for character in text)
            yield from (_on_white(glyph.ink) for glyph in glyphs if glyph)
        else:
            starts, shares = range(0, len(text), _ROW), np.array(list(self.mix.values()))
            kinds = sorted(rng.choice(list(self.mix), len(starts), p=shares / shares.sum()).tolist())
            for start, kind in zip(starts, kinds, strict=True):
                yield from KINDS[kind](self._shapes, text[start : start + _ROW], rng)
        for _ in range(junk):
            yield glyph_pictures.junk(self._shapes, rng)


def _on_white(ink: np.ndarray) -> np.ndarray:
    rows, columns = (max(ink.shape) * 2 // 3 - side // 2 + 2 for side in ink.shape)
    return 255 - cv2.copyMakeBorder(ink, rows, rows, columns, columns, cv2.BORDER_CONSTANT)


def font_samples(
    count: int, alphabet: str = DIGITS, fonts: FontSources = None, plain: bool = False, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Samples for any estimator: rows of 32×32 pixels in [0, 1] with ink at 1, and each one's character.

    >>> X, y = font_samples(20)
    >>> X.shape, "".join(sorted(y))
    ((20, 1024), '00112233445566778899')
    """
    count = check_whole("count", count, 1, MOST_SAMPLES)
    rng = np.random.default_rng(check_whole("seed", seed, 0, 2**63 - 1))
    sampler = GlyphSampler.find(alphabet, fonts, plain)
    pixels, labels = sampler.draw(count, rng)
    return pixels.reshape(count, -1), np.array(list(sampler.alphabet))[labels]
