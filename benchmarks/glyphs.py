"""Accuracy on single glyphs: the shipped model beside PP-OCRv6, the default training, and other scripts.

    python -m benchmarks.glyphs [shipped] [default] [scripts] [--fonts FOLDER]

`scripts` uses FOLDER/scripts as scripts/install_fonts.py fills it, or else this machine's fonts.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import digitry
from benchmarks.common import (
    PaddleOCR,
    chosen_parts,
    load_set,
    parts_parser,
    peak_megabytes,
    percent,
    print_table,
)
from digitry.reading.classifier import Classifier
from digitry.store.datasets import Dataset
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.glyphs import GlyphSampler

DIGIT_SETS = {"digit-mnist": 98.8, "digit-swiss": 98.5, "digit-meters": 98.0, "digit-street": 98.4}
SCRIPT_SETS = {"script-devanagari": 80.0, "script-kannada": 92.0, "script-tamil": 90.0}
REAL_SAMPLES = 20


def scores(model: Classifier, dataset: Dataset) -> list[float]:
    """Percentages: right, sure, right among the sure, and the mean confidence."""
    results = model.classify_many(dataset.sources)
    right = np.array([result.text for result in results]) == dataset.labels
    sure = np.array([result.sure for result in results])
    confidence = 100 * float(np.mean([result.confidence for result in results]))
    return [percent(right), percent(sure), percent(right[sure]), confidence]


def shipped(options: argparse.Namespace) -> None:
    model, peer, rows = digitry.load("digits"), PaddleOCR(), []
    for name, target in DIGIT_SETS.items():
        dataset = load_set(name)
        texts = map(peer.read, dataset.sources)
        theirs = percent(
            label in peer.readings(text) for text, label in zip(texts, dataset.labels, strict=True)
        )
        rows.append([name, len(dataset), target, theirs, *scores(model, dataset)])
    headings = [
        "Set",
        "Pictures",
        "Target",
        "PP-OCRv6",
        "digitry",
        "Sure",
        "Right among sure",
        "Mean confidence",
    ]
    print_table(headings, rows)
    junk, _ = GlyphSampler("", []).draw(2000, np.random.default_rng(99), junk=1)
    sure = percent(result.sure for result in model.classify_glyphs(junk))
    print(f"Sure of generated blanks, noise and scribbles: {sure:.1f}%\n")


def default(options: argparse.Namespace) -> None:
    """`digitry train` as a user runs it, in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "mine.safetensors"
        start = time.perf_counter()
        peak = peak_megabytes("train", "-o", file, "--fonts", matplotlib_fonts())
        seconds = time.perf_counter() - start
        model = digitry.load(file)
    accuracies = [scores(model, load_set(name))[0] for name in DIGIT_SETS]
    print_table(["Seconds", "Peak MB", *DIGIT_SETS], [[seconds, peak, *accuracies]])


def scripts(options: argparse.Namespace) -> None:
    fonts, rows = options.fonts and options.fonts / "scripts", []
    for name, target in SCRIPT_SETS.items():
        dataset = load_set(name)
        alphabet, labels = "".join(dataset.classes), np.array(dataset.labels)
        order = np.random.default_rng(0).permutation(len(dataset))
        chosen = np.concatenate([order[labels[order] == label][:REAL_SAMPLES] for label in alphabet])
        alone = digitry.train(alphabet=alphabet, fonts=fonts, threads=1)
        tuned = digitry.train(from_model=alone, data=dataset.subset(chosen), threads=1)
        rest = dataset.subset(np.setdiff1d(order, chosen))
        rows.append(
            [name, len(alone.recipe["fonts"]), target, scores(alone, dataset)[0], scores(tuned, rest)[0]]
        )
    print_table(
        ["Set", "Fonts", "Target", "Fonts alone", f"With {REAL_SAMPLES} real a class (target 96)"], rows
    )


def main() -> None:
    parts = shipped, default, scripts
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--fonts", type=Path)
    options = parser.parse_args()
    for part in chosen_parts(options, parts):
        part(options)


if __name__ == "__main__":
    main()
