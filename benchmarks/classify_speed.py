"""How fast `digitry classify` is: on a folder against PP-OCRv6, on one file, and on a phone photo.

The folder holds equal shares of the four digit sets, as the PNG and JPEG files that they come in.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import digitry
from benchmarks.common import PaddleOCR, load_set, print_table

SETS = ("digit-mnist", "digit-swiss", "digit-meters", "digit-street")
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "digit.jpg"
# An ordinary install keeps its bytecode, and buffers its output.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
}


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


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median time of an action."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def classify(path: Path, expected: int, *options: str, cache: Path | None = None) -> None:
    """Run the command as a process of its own, and check that it answered for every file."""
    environment = ENVIRONMENT | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    command = [sys.executable, "-m", "digitry", "classify", "--json", *options, str(path)]
    ran = subprocess.run(command, capture_output=True, env=environment, check=False)
    if ran.returncode > 1 or ran.stdout.count(b"\n") != expected:
        sys.exit(ran.stderr.decode())


def peer_rates(files: list[str]) -> dict[str, float]:
    """Files a second, with the model loaded, for each way of using the cores."""
    cores = os.cpu_count() or 1
    shared, single = PaddleOCR(cores), PaddleOCR(1)
    for peer in shared, single:
        peer.read(files[0])
    with ThreadPoolExecutor(cores) as pool:
        ways = {
            "one file at a time": lambda: [shared.read(file) for file in files],
            "in batches": lambda: shared.read_many(files),
            "a file on each core": lambda: list(pool.map(single.read, files)),
        }
        return {way: len(files) / seconds(action) for way, action in ways.items()}


def photo(path: Path) -> None:
    """The example picture as a noisy 12-megapixel JPEG."""
    with Image.open(EXAMPLE) as example:
        pixels = np.asarray(example.convert("RGB").resize((4000, 3000)), np.int16)
    noise = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(path, quality=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--peer-files", type=int, default=120)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache, large = Path(scratch, "files"), Path(scratch, "cache"), Path(scratch, "photo.jpg")
        folder.mkdir()
        files = fill(folder, options.sets, options.files)
        photo(large)
        classify(EXAMPLE, 1)
        digitry.classify(EXAMPLE)
        times = [
            ("One file, whole process, first run ever", seconds(lambda: classify(EXAMPLE, 1, cache=cache))),
            ("One file, whole process, warm", seconds(lambda: classify(EXAMPLE, 1), 5)),
            ("`digitry.classify` of a small file", seconds(lambda: digitry.classify(files[0]), 200)),
            ("`digitry.classify` of a 12-megapixel JPEG", seconds(lambda: digitry.classify(large), 3)),
        ]
        ours = len(files) / seconds(lambda: classify(folder, len(files)))
        peers = peer_rates(files[: options.peer_files])
    print_table(["Job", "Milliseconds"], [(job, 1000 * taken) for job, taken in times])
    rates = {f"`digitry classify`, {len(files):,} files, whole process": ours}
    rates |= {f"PP-OCRv6, loaded, {way}": rate for way, rate in peers.items()}
    best = max(peers.values())
    print_table(
        ["A folder of small files", "Files a second", "Against the peer's best"],
        [(name, round(rate), f"{rate / best:.1f}×") for name, rate in rates.items()],
    )


if __name__ == "__main__":
    main()
