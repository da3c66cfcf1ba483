"""Rebuild the shipped digit classifier, from generated pictures alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_digits.py FONTS

It starts from the classifier of commit 0b06ddb, and takes about 20 minutes of one core. Run it again after
an interruption, and it goes on from its checkpoint.
"""

from pathlib import Path
from typing import Any

from rebuilding import earlier_model, rebuild

from digitry.reading.classifier import Classifier
from digitry.synth.fonts.vetting import DIGITS, find_fonts
from digitry.synth.glyphs import GlyphSampler
from digitry.teaching.classifier import teach
from digitry.teaching.glyph_lessons import Lessons
from digitry.teaching.glyph_network import Method

SAMPLES, RATE, JUNK = 1_200_000, 0.001, 0.16
MIX = {"written": 0.44, "on paper": 0.05, "sign": 0.28, "wheel": 0.115, "display": 0.115}


def train(folder: Path, samples: int, **options: Any) -> Classifier:
    fonts = find_fonts(DIGITS, [folder / group for group in ("hand", "print", "office")])
    lessons = Lessons(DIGITS, GlyphSampler(DIGITS, fonts, mix=MIX), samples=samples, seed=0, junk_share=JUNK)
    return teach(lessons, Method(learning_rate=RATE), start=earlier_model("digits", folder), **options)


if __name__ == "__main__":
    rebuild(__doc__, "digits", train, SAMPLES)
