"""How fast `digitry classify` is on a folder of real pictures, against PP-OCRv6."""

import argparse
import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import CORES, PaddleOCR, load_set, run_digitry, table_text
from benchmarks.results import parts_parser, run_parts, section

SETS = ("digit-mnist", "digit-swiss", "digit-meters", "digit-street")


def fill(folder: Path, names: list[str], count: int) -> list[str]:
    """Write `count` files, taking the sets in turn and going round a set when it runs out."""
    sets = [itertools.cycle(zip(data.names, data.sources, strict=True)) for data in map(load_set, names)]
    files = []
    for number in range(count):
        name, source = next(sets[number % len(sets)])
        file = folder / f"{number}{Path(name).suffix}"
        file.write_bytes(source if isinstance(source, bytes) else Path(source).read_bytes())
        files.append(str(file))
    return files


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def folder_rate(command: str, folder: Path, *options: str) -> float:
    """Files a second for a command as a whole process, which must answer for every file."""
    start = time.perf_counter()
    answers = run_digitry(command, "--json", *options, folder).count(b"\n")
    taken = time.perf_counter() - start
    if answers != len(list(folder.iterdir())):
        sys.exit(f"digitry {command} gave only {answers} answers")
    return answers / taken


def peer_rates(files: list[str]) -> dict[str, float]:
    """Files a second, with the model loaded, for each way of using the cores."""
    shared, single = PaddleOCR(CORES), PaddleOCR(1)
    for peer in shared, single:
        peer.read(files[0])
    with ThreadPoolExecutor(CORES) as pool:
        ways = {
            "one file at a time": lambda: [shared.read(file) for file in files],
            "in batches": lambda: shared.read_many(files),
            "a file on each core": lambda: list(pool.map(single.read, files)),
        }
        return {way: len(files) / seconds(action) for way, action in ways.items()}


@section("Classifying a folder", peers=["rapidocr"])
def throughput(options: argparse.Namespace) -> Iterator[str]:
    """The folder has equal shares of the four digit sets, as PNG and JPEG files of about 5,000 pixels.
    digitry is timed as a whole process, with its start and its JSON output. PP-OCRv6 is timed once it has
    loaded, on a sample of the files."""
    with tempfile.TemporaryDirectory() as scratch:
        files = fill(Path(scratch), options.sets, options.files)
        run_digitry("classify", files[0])
        ours = folder_rate("classify", Path(scratch))
        peers = peer_rates(files[: options.peer_files])
    rates = {f"`digitry classify`, {len(files):,} files": ours}
    rates |= {f"PP-OCRv6, {way}": rate for way, rate in peers.items()}
    best = max(peers.values())
    yield table_text(
        ["Program", "Files a second", "Against PP-OCRv6's best"],
        [(name, round(rate), f"{rate / best:.1f}×") for name, rate in rates.items()],
    )


def main() -> None:
    parser = parts_parser(__doc__, [throughput])
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--peer-files", type=int, default=120)
    run_parts(parser.parse_args(), [throughput])


if __name__ == "__main__":
    main()
