"""What many files cost in memory and on a cluster, and what an installation takes on disk."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import CORES, peak_megabytes, run_digitry, table_text
from benchmarks.results import parts_parser, run_parts, section
from benchmarks.speed.inputs import Inputs

FEW = 10


@section("Memory for many files")
def folder(options: argparse.Namespace, inputs: Inputs) -> Iterator[str]:
    """`classify` reads a folder of small files. The figure is the most that its own process held."""
    counts = options.files // 100, options.files
    rows = [[count, peak_megabytes("classify", inputs.folder("digit", count))] for count in counts]
    yield table_text(["Files", "Peak MB"], rows)


@section("A cluster", peers=["dask"])
def cluster(options: argparse.Namespace, inputs: Inputs) -> Iterator[str]:
    """Every file passes through the command and the scheduler, each of which has one core. So their CPU time
    for a file, here with workers on loopback, limits a cluster of any size. The last two columns follow by
    arithmetic, since no large cluster has been tried."""
    large, photo = inputs.scratch / "large", inputs.sized("bill", 2)
    large.mkdir()
    for number in range(options.files // 200):  # Their ends differ, or the file would be sent only once.
        (large / f"{number}.jpg").write_bytes(photo + str(number).encode())
    with ExitStack() as stack:

        def start(*arguments: str) -> psutil.Popen:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(psutil.Popen([sys.executable, "-m", "dask", *arguments], **quiet))
            stack.callback(process.terminate)
            return process

        scheduler = start("scheduler", "--host=127.0.0.1", "--port=0", "--dashboard-address=127.0.0.1:0")
        address = next(filter(None, (re.search(r"tcp://\S+", line) for line in scheduler.stderr)))[0]
        for _ in range(CORES):
            start("worker", address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard")

        def spent(files: Path) -> np.ndarray:
            """The CPU seconds of the command and of the scheduler."""
            before = np.array([sum(os.times()[2:4]), sum(scheduler.cpu_times()[:2])])
            run_digitry("classify", files, "--scheduler", address)
            return [sum(os.times()[2:4]), sum(scheduler.cpu_times()[:2])] - before

        rows, start_up = [], [spent(inputs.folder("digit", FEW)) for _ in range(2)][-1]
        for files in inputs.folder("digit", options.files // 10), large:
            sizes = [file.stat().st_size for file in files.glob("*.jpg")]
            each = (spent(files) - start_up) / (len(sizes) - FEW)
            limits = round(1 / each.max()), float(1e7 * each.max() / 3600)
            rows.append([f"{np.mean(sizes) / 1000:.0f} kB", *(f"{1000 * own:.2f}" for own in each), *limits])
    yield table_text(
        ["A file", "The command, ms", "The scheduler, ms", "Most files a second", "Hours for ten million"],
        rows,
    )


@section("Installed size")
def size(options: argparse.Namespace, inputs: Inputs) -> Iterator[str]:
    """The wheel is installed into an empty environment, with its libraries and their bytecode. It is then
    [trimmed to reading alone](install.md#size)."""
    script = Path(__file__).parents[1] / "scripts" / "check_install.py"
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    yield re.search(r"It takes .*", printed)[0]


def main() -> None:
    parts = folder, cluster, size
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--files", type=int, default=100_000, help="the most files in a folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(options, parts, Inputs(Path(scratch), seed=0))


if __name__ == "__main__":
    main()
