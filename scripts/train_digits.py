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
from digitry.teaching.classifier import teach
from digitry.teaching.glyph_lessons import JUNK, Lessons
from digitry.teaching.glyph_network import Method

SAMPLES = 500_000
MIX = {"written": 0.46, "on paper": 0.06, "sign": 0.22, "wheel": 0.13, "display": 0.13}
RUNS = (1, 0.001, JUNK), (0.25, 0.0004, 0.2)
"""For each run: its share of the samples, its learning rate, and its share of junk."""


def train(folder: Path, samples: int, checkpoint: Path, **options: Any) -> Classifier:
    """A long run, and a short one with more junk."""
    fonts = find_fonts(DIGITS, [folder / group for group in ("hand", "print", "office")])
    sampler, model = GlyphSampler(DIGITS, fonts, mix=MIX), earlier_model("digits", folder)
    files = checkpoint, checkpoint.with_suffix(".drill.checkpoint")
    for seed, (share, rate, junk) in enumerate(RUNS):
        lessons = Lessons(DIGITS, sampler, samples=int(share * samples), seed=seed, junk_share=junk)
        model = teach(lessons, Method(learning_rate=rate), start=model, checkpoint=files[seed], **options)
        if not model.recipe["finished"]:
            return model
    files[1].unlink()
    return model


if __name__ == "__main__":
    rebuild(__doc__, "digits", train, SAMPLES)
