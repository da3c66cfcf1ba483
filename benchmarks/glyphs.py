"""Accuracy on single glyphs: the shipped model beside PP-OCRv6, the default training, and other scripts.

`scripts` uses `--fonts FOLDER` as scripts/install_fonts.py fills it, or else this machine's fonts.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import digitry
from benchmarks.classify_speed import SETS as DIGIT_SETS
from benchmarks.common import PaddleOCR, load_set, peak_megabytes, percent, table_text
from benchmarks.page import kept
from benchmarks.results import add_peer_options, parts_parser, run_parts, section
from digitry.reading.classifier import Classifier
from digitry.store.datasets import Dataset
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.glyphs import GlyphSampler

SCRIPT_SETS = ("script-devanagari", "script-kannada", "script-tamil")
REAL_SAMPLES = 20


def scores(model: Classifier, dataset: Dataset) -> list[float]:
    """Percentages: right, sure, right among the sure, and the mean confidence."""
    results = model.classify_many(dataset.sources)
    right = np.array([result.text for result in results]) == dataset.labels
    sure = np.array([result.sure for result in results])
    confidence = 100 * float(np.mean([result.confidence for result in results]))
    return [percent(right), percent(sure), percent(right[sure]), confidence]


def peer_score(name: str, options: argparse.Namespace) -> float | str | None:
    if options.no_peers or options.keep_peers:
        return None if options.no_peers else kept(shipped.title, name, "PP-OCRv6")
    dataset, peer = load_set(name), PaddleOCR()
    pairs = zip(map(peer.read, dataset.sources), dataset.labels, strict=True)
    return percent(label in peer.readings(text) for text, label in pairs)


@section("Single digits", peers=["rapidocr"])
def shipped(options: argparse.Namespace) -> Iterator[str]:
    """`classify` reads each picture with the shipped model. PP-OCRv6 counts as right if its text is, either
    as it stands or with look-alike letters turned into digits. The figures are percentages."""
    model, rows = digitry.load("digits"), []
    for name in DIGIT_SETS:
        dataset = load_set(name)
        right, *trust = scores(model, dataset)
        rows.append([name, len(dataset), right, peer_score(name, options), *trust])
    yield table_text(
        ["Set", "Pictures", "digitry", "PP-OCRv6", "Sure", "Right among the sure", "Mean confidence"], rows
    )
    junk, _ = GlyphSampler("", []).draw(2000, np.random.default_rng(99), junk=1)
    sure = sum(result.sure for result in model.classify_glyphs(junk))
    yield f"Of {len(junk):,} generated blanks, noise pictures and scribbles, {sure} come back sure."


@section("The default training")
def default(options: argparse.Namespace) -> Iterator[str]:
    """`digitry train` runs as a whole process, with only the fonts that Matplotlib brings. The last four
    columns give the percentage of real digits that its model gets right."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "mine.safetensors"
        start = time.perf_counter()
        peak = peak_megabytes("train", "-o", file, "--fonts", matplotlib_fonts())
        seconds = time.perf_counter() - start
        model = digitry.load(file)
    accuracies = [scores(model, load_set(name))[0] for name in DIGIT_SETS]
    yield table_text(["Seconds", "Peak MB", *DIGIT_SETS], [[round(seconds), peak, *accuracies]])


@section("Other scripts")
def scripts(options: argparse.Namespace) -> Iterator[str]:
    """The default training learns a script's numerals from fonts. Its model is then tuned on 20 real samples
    of each class, and scored on the rest, in percent. From fonts alone, most mistakes are forms that no
    font has, and the model is overconfident on real writing."""
    fonts, rows = options.fonts and options.fonts / "scripts", []
    for name in SCRIPT_SETS:
        dataset = load_set(name)
        alphabet, labels = "".join(dataset.classes), np.array(dataset.labels)
        order = np.random.default_rng(0).permutation(len(dataset))
        chosen = np.concatenate([order[labels[order] == label][:REAL_SAMPLES] for label in alphabet])
        alone = digitry.train(alphabet=alphabet, fonts=fonts, threads=1)
        tuned = digitry.train(from_model=alone, data=dataset.subset(chosen), threads=1)
        rest = dataset.subset(np.setdiff1d(order, chosen))
        rows.append([name, len(alone.recipe["fonts"]), scores(alone, dataset)[0], scores(tuned, rest)[0]])
    yield table_text(["Set", "Fonts", "From fonts alone", "Tuned"], rows)


def main() -> None:
    parts = shipped, default, scripts
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--fonts", type=Path)
    add_peer_options(parser)
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
