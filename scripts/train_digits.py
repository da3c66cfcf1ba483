"""Rebuild the shipped digit classifier, from generated pictures alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_digits.py FONTS

It starts from the classifier of commit 0b06ddb, and takes about ten minutes of one core. Run it again after
an interruption, and it goes on from its checkpoint.
"""

from pathlib import Path
from typing import Any

from rebuilding import earlier_model, rebuild

from digitry.reading.classifier import Classifier
from digitry.synth.fonts.vetting import DIGITS, find_fonts
from digitry.synth.glyphs import GlyphSampler
from digitry.teaching.lessons import Lessons
from digitry.teaching.method import Method
from digitry.teaching.train import teach

SAMPLES = 500_000
MIX = {"written": 0.46, "on paper": 0.06, "sign": 0.22, "wheel": 0.13, "display": 0.13}
METHOD = Method(learning_rate=0.001)


def train(folder: Path, samples: int, **options: Any) -> Classifier:
    fonts = find_fonts(DIGITS, [folder / group for group in ("hand", "print", "office")])
    lessons = Lessons(DIGITS, GlyphSampler(DIGITS, fonts, mix=MIX), samples=samples)
    return teach(lessons, METHOD, start=earlier_model("digits", folder), **options)


if __name__ == "__main__":
    rebuild(__doc__, "digits", train, SAMPLES)
