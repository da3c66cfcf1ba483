"""Rebuild the shipped digit classifier from generated pictures alone.

    python scripts/install_fonts.py fonts
    python scripts/train_digits.py fonts -o src/digitry/store/weights/digits.safetensors

A run that is stopped goes on from its checkpoint when the same command is given again.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from digitry.engine import BatchNorm, Conv, Dense, Flatten, History, Layer, MaxPool, Network, ReLU
from digitry.synth.fonts.vetting import DIGITS, find_fonts
from digitry.synth.glyphs import GlyphSampler
from digitry.teaching.lessons import Lessons
from digitry.teaching.method import INPUT_SHAPE, Method
from digitry.teaching.train import teach

SAMPLES = 520_000
MIX = {"written": 0.44, "on paper": 0.06, "sign": 0.23, "wheel": 0.13, "display": 0.14}
METHOD = Method(learning_rate=0.004)


def block(channels: int, pool: bool = True) -> list[Layer]:
    return [Conv(channels, 3), *[MaxPool(2)] * pool, BatchNorm(), ReLU()]


LAYERS = [
    *block(16),
    *block(48),
    *block(64, pool=False),
    *block(64),
    *block(96),
    Flatten(),
    Dense(128),
    ReLU(),
]


def report(history: History) -> None:
    record = history.records[-1]
    print(
        f"{len(history)}/{history.epochs}  loss {record['loss']:.4f}  accuracy {record['accuracy']:.4f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fonts", type=Path, help="the folder that install_fonts.py filled")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--samples", type=int, default=SAMPLES)
    options = parser.parse_args()

    cv2.setNumThreads(1)  # its threads only slow down pictures this small
    files = [
        options.fonts / "hand",
        options.fonts / "print",
        *options.fonts.glob("segment/DSEG7*-Regular.ttf"),
    ]
    sampler = GlyphSampler(DIGITS, find_fonts(DIGITS, files), mix=MIX)
    lessons = Lessons(DIGITS, sampler, samples=options.samples)
    network = Network([*LAYERS, Dense(lessons.outputs)], INPUT_SHAPE, rng=np.random.default_rng(0))
    checkpoint = options.output.with_suffix(".checkpoint")
    model = teach(lessons, METHOD, start=network, threads=1, callbacks=[report], checkpoint=checkpoint)
    if not model.recipe["finished"]:
        raise SystemExit(f"Stopped. Give the same command to go on from {checkpoint}.")
    model.save(options.output)
    checkpoint.unlink()


if __name__ == "__main__":
    main()
