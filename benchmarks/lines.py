"""`digitry read` on real pictures of numbers and words, beside PP-OCRv6, Tesseract and ssocr."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import digitry
from benchmarks.classify_speed import SETS as DIGIT_SETS
from benchmarks.classify_speed import folder_rate, peer_rates, seconds
from benchmarks.common import (
    CORES,
    PaddleOCR,
    digits_right,
    load_set,
    percent,
    run_digitry,
    table_text,
    text_right,
)
from benchmarks.page import kept
from benchmarks.results import add_peer_options, parts_parser, run_parts, section
from digitry.store.datasets import Dataset
from digitry.teaching.real_lines import split

SETS = ("line-logbook", "line-lcd", "line-water", "line-receipts", "line-cheques")
DIGITS_ALONE = "line-cheques"
TRUST = ("Right among the sure", "Sure among the right")
TEXT_SETS = ("text-reports", "text-receipts")
SHAPES = str.maketrans("−–—‐‘’“”·", "----''\"\".")
TIMED = ("line-logbook", "line-water", "line-receipts")
# Each program is scored at whichever of its settings suits a set best.
TESSERACT = [("--psm", mode, "-c", "tessedit_char_whitelist=0123456789+-.,:/") for mode in ("7", "13")]
SSOCR = [("-d", "-1", "-c", "decimal", *extra) for extra in ((), ("-T",), ("-T", "-f", "white"))]


def write_files(data: Dataset, folder: Path, prefix: str = "") -> list[str]:
    folder.mkdir(exist_ok=True)
    files = [folder / f"{prefix}{Path(name).name}" for name in data.names]
    for file, source in zip(files, data.sources, strict=True):
        file.write_bytes(source if isinstance(source, bytes) else Path(source).read_bytes())
    return list(map(str, files))


def tesseract(files: Sequence[str], setting: Sequence[str] = TESSERACT[0]) -> list[str]:
    """One process a core, each given a list of files, so that its model is loaded once."""

    def run(part: np.ndarray) -> list[str]:
        command = ["tesseract", "-", "-", *setting]
        environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
        ran = subprocess.run(command, input="\n".join(part), capture_output=True, text=True, env=environment)
        pages = ran.stdout.split("\f")
        if ran.returncode == 0 and len(pages) == len(part):
            return pages
        # It crashes on a few pictures, which then count as unread.
        return [""] if len(part) == 1 else [text for half in np.array_split(part, 2) for text in run(half)]

    with ThreadPoolExecutor(CORES) as pool:
        return [
            text.strip()
            for part in pool.map(run, np.array_split(files, min(CORES, len(files))))
            for text in part
        ]


def ssocr(files: Sequence[str], setting: Sequence[str] = SSOCR[0]) -> list[str]:
    def run(file: str) -> str:
        return subprocess.run(["ssocr", *setting, file], capture_output=True, text=True).stdout.strip()

    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(run, files))


PROGRAMS = {"Tesseract": (tesseract, TESSERACT), "ssocr": (ssocr, SSOCR)}


def installed() -> dict[str, tuple[Callable[..., list[str]], list]]:
    return {name: program for name, program in PROGRAMS.items() if shutil.which(name.lower())}


def scores(answers: Sequence[Sequence[str]], labels: Sequence[str]) -> tuple[float, float]:
    """The shares with all digits right and with the whole text right, by any of a picture's answers."""
    pairs = list(zip(answers, labels, strict=True))
    digits, whole = (
        percent(any(rule(text, label) for text in texts) for texts, label in pairs)
        for rule in (digits_right, text_right)
    )
    return digits, whole


def shown(name: str, digits: float, whole: float) -> str:
    return f"({digits:.1f})" if name == DIGITS_ALONE else f"{whole:.1f} ({digits:.1f})"


def peer_scores(name: str, data: Dataset, options: argparse.Namespace, scratch: Path) -> dict[str, str]:
    if options.no_peers:
        return {}
    if options.keep_peers:
        return {peer: kept(lines.title, name, peer) for peer in ("PP-OCRv6", *PROGRAMS)}
    files, peer = write_files(data, scratch / name), PaddleOCR(1)
    peer.read(files[0])
    with ThreadPoolExecutor(CORES) as pool:
        found = {"PP-OCRv6": scores(list(map(peer.readings, pool.map(peer.read, files))), data.labels)}
    for title, (program, settings) in installed().items():
        found[title] = max(scores([[text] for text in program(files, one)], data.labels) for one in settings)
    return {title: shown(name, *own) for title, own in found.items()}


@section("Numbers", peers=["rapidocr"])
def lines(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    """`read` is given a crop of one number, and no options. The first figure is the percentage whose whole
    text is right, with its points and signs; a comma and a point count as the same. In brackets is the
    percentage whose digits are right. The labels of cheques have only the digits, so only those count there.
    PP-OCRv6 counts as right with or without its look-alike letters turned into digits. Tesseract and ssocr
    get the best of two and of three settings for each set."""
    rows, peers = [], {}
    for name in SETS:
        data = load_set(name, options.limit)
        result, peers = digitry.evaluate(options.model, data), peer_scores(name, data, options, scratch)
        ours = shown(name, *scores([[text] for text in result.texts], data.labels))
        rule = digits_right if name == DIGITS_ALONE else text_right
        right, sure = np.array(list(map(rule, result.texts, data.labels))), result.sure
        rows.append([name, len(data), ours, *peers.values(), percent(right[sure]), percent(sure[right])])
    yield table_text(["Set", "Pictures", "digitry", *peers, *TRUST], rows)


def words_right(name: str, text: str, label: str) -> bool:
    """Spaces, dot leaders and the shapes of dashes and quotes do not count, nor does case on receipts."""
    plain = [
        re.sub(r"\.{3,}|\s", "", unicodedata.normalize("NFKC", own).translate(SHAPES))
        for own in (text, label)
    ]
    return plain[0].upper() == plain[1].upper() if name == "text-receipts" else plain[0] == plain[1]


@section("Printed words", peers=["rapidocr"])
def texts(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    """`read --words` is given a crop of one line, which is right if all its characters are. Spaces, dot
    leaders and the shapes of dashes and quotes do not count, nor does case on receipts. Accuracy is in
    percent. digitry is timed as a whole process, and PP-OCRv6 once it has loaded."""
    rows = []
    for name in TEXT_SETS:
        data, folder = load_set(name, options.limit), scratch / name
        files = write_files(data, folder)
        records = map(json.loads, run_digitry("read", "--words", "--json", *files).splitlines())
        pairs = [
            (words_right(name, own["text"], label), own["sure"])
            for own, label in zip(records, data.labels, strict=True)
        ]
        right, sure = np.array(pairs).T
        for copy in range(1, options.copies):
            write_files(data, folder, f"{copy}-")
        rate, theirs, ratio = folder_rate("read", folder, "--words"), None, None
        if options.keep_peers:
            theirs = kept(texts.title, name, "PP-OCRv6")
        elif not options.no_peers:
            with ThreadPoolExecutor(CORES) as pool:
                answers = pool.map(PaddleOCR(1).read, files)
                theirs = percent(map(partial(words_right, name), answers, data.labels))
        if theirs is not None:
            ratio = f"{rate / max(peer_rates(files[::5]).values()):.1f}×"
        trust = percent(right[sure]), percent(sure[right])
        rows.append([name, len(data), percent(right), theirs, *trust, round(rate), ratio])
    yield table_text(
        ["Set", "Lines", "digitry", "PP-OCRv6", *TRUST, "Lines a second", "Against PP-OCRv6"], rows
    )


@section("Single digits through read")
def digits(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    """`read` is given the pictures that [`classify` is measured on](#single-digits), without being told that
    each holds one digit. The figures are percentages."""
    rows = []
    for name in DIGIT_SETS:
        data = load_set(name, options.limit)
        read = digitry.evaluate(options.model, data)
        sure = [percent(read.right[read.sure]), percent(read.sure[read.right])]
        rows.append([name, 100 * read.accuracy, *sure])
    yield table_text(["Set", "Right", *TRUST], rows)


@section("Reading a folder of crops", peers=["rapidocr"])
def speed(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    """The folder has the crops of line-logbook, line-water and line-receipts, several times over. digitry is
    timed as a whole process. The peers read about 200 of the files, PP-OCRv6 once it has loaded."""
    folder, sets = scratch / "timed", [load_set(name, options.limit) for name in TIMED]
    files = [
        file
        for copy in range(options.copies)
        for name, data in zip(TIMED, sets, strict=True)
        for file in write_files(data, folder, f"{copy}-{name}-")
    ]

    run_digitry("read", "--model", options.model, files[0])
    rates = {f"`digitry read`, {len(files):,} files": folder_rate("read", folder, "--model", options.model)}
    if options.no_peers:
        yield table_text(["Program", "Crops a second"], rates.items())
        return
    sample = files[: len(files) // options.copies][:: max(1, len(files) // options.copies // 200)]
    peers = {f"PP-OCRv6, {way}": rate for way, rate in peer_rates(sample).items()}
    others = {
        name: len(sample) / seconds(partial(program, sample)) for name, (program, _) in installed().items()
    }
    best = max(peers.values())
    yield table_text(
        ["Program", "Crops a second", "Against PP-OCRv6's best"],
        [(name, round(rate), f"{rate / best:.1f}×") for name, rate in (rates | peers | others).items()],
    )


@section("Tuning the reader")
def tuning(options: argparse.Namespace, scratch: Path) -> Iterator[str]:
    """`train --from numbers --data` is given half of a set, and the reader is scored on the other half, as
    under [Numbers](#numbers). Pictures with the same digits are kept in the same half."""
    rows = []
    for name in options.tune:
        learned, scored = split(load_set(name, options.limit), 0.5, np.random.default_rng(0))
        tuned = digitry.train(from_model=options.model, data=learned, threads=options.threads)
        results = [
            digitry.evaluate(model, scored, threads=options.threads) for model in (options.model, tuned)
        ]
        before, after = (scores([[text] for text in result.texts], scored.labels) for result in results)
        taken = round(tuned.history["seconds"][-1])
        rows.append([name, len(learned), taken, shown(name, *before), shown(name, *after)])
    yield table_text(["Set", "Pictures given", "Seconds", "Before", "After"], rows)


def main() -> None:
    parts = lines, texts, digits, speed, tuning
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--model", default="numbers")
    parser.add_argument("--limit", type=int, help="the most pictures to take from a set")
    parser.add_argument("--copies", type=int, default=4, help="of the timed files")
    parser.add_argument("--tune", nargs="+", default=SETS[:3], choices=SETS)
    parser.add_argument("--threads", type=int, help="for tuning")
    add_peer_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(options, parts, Path(scratch))


if __name__ == "__main__":
    main()
