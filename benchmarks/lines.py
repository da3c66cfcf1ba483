"""`digitry read` on real pictures of numbers, beside PP-OCRv6, Tesseract and ssocr.

Parts: `lines` (accuracy on the line sets), `texts` (printed words), `digits`
(`read` against `classify`), `speed`, and `tuning` (tuned on half of a set and scored on the other half).
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Callable, Sequence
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
    chosen_parts,
    digits_right,
    load_set,
    parts_parser,
    percent,
    print_table,
    run_digitry,
    text_right,
)
from digitry.store.datasets import Dataset
from digitry.teaching.real_lines import split

SETS = ("line-logbook", "line-lcd", "line-water", "line-receipts", "line-cheques")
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


def both(digits: float, whole: float) -> str:
    return f"{digits:.1f} ({whole:.1f})"


def lines(options: argparse.Namespace, scratch: Path) -> None:
    rows, trust = [], []
    peer = None if options.no_peers else PaddleOCR(1)
    for name in SETS:
        data = load_set(name, options.limit)
        result = digitry.evaluate(options.model, data)
        row = [name, len(data), both(*scores([[text] for text in result.texts], data.labels))]
        if peer:
            files = write_files(data, scratch / name)
            peer.read(files[0])
            with ThreadPoolExecutor(CORES) as pool:
                row.append(both(*scores(list(map(peer.readings, pool.map(peer.read, files))), data.labels)))
            for program, settings in installed().values():
                tries = [scores([[text] for text in program(files, one)], data.labels) for one in settings]
                row.append(both(*max(tries)))
        rows.append(row)
        # The labels of cheques have the digits alone.
        rule = digits_right if name == "line-cheques" else text_right
        right, sure = np.array(list(map(rule, result.texts, data.labels))), result.sure
        trust.append([name, percent(right[sure]), percent(sure[right])])
    peers = ["PP-OCRv6", *installed()] if peer else []
    print_table(["Digits right (whole text right), %", "Pictures", "digitry", *peers], rows)
    print_table(["Set", "Right among the sure, %", "Sure among the right, %"], trust)


def words_right(name: str, text: str, label: str) -> bool:
    """Spaces, dot leaders and the shapes of dashes and quotes do not count, nor does case on receipts."""
    plain = [
        re.sub(r"\.{3,}|\s", "", unicodedata.normalize("NFKC", own).translate(SHAPES))
        for own in (text, label)
    ]
    return plain[0].upper() == plain[1].upper() if name == "text-receipts" else plain[0] == plain[1]


def texts(options: argparse.Namespace, scratch: Path) -> None:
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
        row = [name, len(data), percent(right), percent(right[sure]), percent(sure[right])]
        for copy in range(1, options.copies):
            write_files(data, folder, f"{copy}-")
        rate = folder_rate("read", folder, "--words")
        if not options.no_peers:
            with ThreadPoolExecutor(CORES) as pool:
                theirs = pool.map(PaddleOCR(1).read, files)
                row.append(percent(map(partial(words_right, name), theirs, data.labels)))
            row.append(f"{rate / max(peer_rates(files[::5]).values()):.1f}×")
        rows.append([*row, round(rate)])
    peers = [] if options.no_peers else ["PP-OCRv6", "Speed against it"]
    print_table(
        ["Set", "Pictures", "Right", "Right among the sure", "Sure among the right", *peers, "A second"], rows
    )


def digits(options: argparse.Namespace, scratch: Path) -> None:
    rows = []
    for name in DIGIT_SETS:
        data = load_set(name, options.limit)
        read, classify = (digitry.evaluate(model, data) for model in (options.model, "digits"))
        sure = [percent(read.right[read.sure]), percent(read.sure[read.right])]
        rows.append([name, 100 * read.accuracy, 100 * classify.accuracy, *sure])
    print_table(["Right, %", "`read`", "`classify`", "Right among the sure", "Sure among the right"], rows)


def speed(options: argparse.Namespace, scratch: Path) -> None:
    folder, sets = scratch / "timed", [load_set(name, options.limit) for name in TIMED]
    files = [
        file
        for copy in range(options.copies)
        for name, data in zip(TIMED, sets, strict=True)
        for file in write_files(data, folder, f"{copy}-{name}-")
    ]

    run_digitry("read", "--model", options.model, files[0])
    rates = {
        f"`digitry read`, {len(files):,} files, whole process": folder_rate(
            "read", folder, "--model", options.model
        )
    }
    if options.no_peers:
        print_table(["Crops from files", "A second"], rates.items())
        return
    sample = files[: len(files) // options.copies][:: max(1, len(files) // options.copies // 200)]
    peers = {f"PP-OCRv6, loaded, {way}": rate for way, rate in peer_rates(sample).items()}
    others = {
        name: len(sample) / seconds(partial(program, sample)) for name, (program, _) in installed().items()
    }
    best = max(peers.values())
    print_table(
        ["Crops from files", "A second", "Against PP-OCRv6's best"],
        [(name, round(rate), f"{rate / best:.1f}×") for name, rate in (rates | peers | others).items()],
    )


def tuning(options: argparse.Namespace, scratch: Path) -> None:
    rows = []
    for name in options.tune:
        learned, scored = split(load_set(name, options.limit), 0.5, np.random.default_rng(0))
        tuned = digitry.train(from_model=options.model, data=learned, threads=options.threads)
        results = [
            digitry.evaluate(model, scored, threads=options.threads) for model in (options.model, tuned)
        ]
        before, after = (scores([[text] for text in result.texts], scored.labels) for result in results)
        fewer = 100 * (after[0] - before[0]) / max(100 - before[0], 1e-9)
        rows.append(
            [
                name,
                len(learned),
                round(tuned.history["seconds"][-1]),
                both(*before),
                both(*after),
                round(fewer),
            ]
        )
    print_table(["Set", "Pictures given", "Seconds", "Before", "After", "Fewer errors, %"], rows)


def main() -> None:
    parts = lines, texts, digits, speed, tuning
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--model", default="numbers")
    parser.add_argument("--limit", type=int, help="the most pictures to take from a set")
    parser.add_argument("--copies", type=int, default=4, help="of the timed files")
    parser.add_argument("--tune", nargs="+", default=SETS[:3], choices=SETS)
    parser.add_argument("--threads", type=int, help="for tuning")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in chosen_parts(options, parts):
            part(options, Path(scratch))


if __name__ == "__main__":
    main()
