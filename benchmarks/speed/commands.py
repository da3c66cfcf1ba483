"""The commands, each as a whole process."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from benchmarks.common import CORES, ENVIRONMENT, PaddleOCR, run_digitry
from benchmarks.lines import tesseract
from benchmarks.speed.inputs import METER, Inputs
from benchmarks.speed.jobs import Job, timed
from benchmarks.speed.report import timings
from benchmarks.studio import started
from digitry.synth.fonts.faces import matplotlib_fonts

FILES, PAGES, FRAMES = (1, 1000, 10_000), (1, 3, 30), (1, 30, 300)
ONE_FILE = """import sys; from rapidocr import RapidOCR
whole = sys.argv[2] == "True"; RapidOCR()(sys.argv[1], use_det=whole, use_cls=whole)"""


def command(*arguments: object, threads: int | None = None, **environment: str) -> float:
    limit = [f"--threads={threads}"] if threads else []
    return timed(lambda: run_digitry(*arguments, *limit, **environment), warm=False)


def projected(one: Callable[[], object], many: Callable[[], object], sample: int) -> Callable[[int], float]:
    """A slow peer's time for any number of files: a process for one, and the rest at its rate on a sample."""
    first, each = cache(partial(timed, one)), cache(lambda: timed(many, warm=False) / sample)
    return lambda count: first() + (count - 1) * each()


def paddle(files: list[str], whole: bool) -> Callable[[int], float]:
    """PP-OCRv6 with a file on each core. `whole`: with its detector."""
    read = partial(PaddleOCR(1).engine, use_det=whole, use_cls=whole, use_rec=True)
    read(files[0])

    def many() -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(read, files))

    process = [sys.executable, "-c", ONE_FILE, files[0], str(whole)]
    one = partial(subprocess.run, process, env=ENVIRONMENT, capture_output=True, check=True)
    return projected(one, many, len(files))


@timings("Commands that read", peers=["rapidocr"])
def reading(inputs: Inputs) -> Iterator[Job]:
    """A command is timed as a whole process. For many files, a peer's time is that of a process for one file,
    and the rest at its rate on a sample, with a file on each core. PP-OCRv6 and Tesseract read a table's text
    but do not find its cells."""

    @cache
    def peers_on(kind: str) -> dict[str, Callable[[int], float]]:
        if kind in ("meter", "PDF"):
            return {}
        whole = kind not in ("digit", "number")
        sample = inputs.files(kind, CORES if whole else 100)
        peers = {"PP-OCRv6": paddle(sample, whole)}
        if shutil.which("tesseract"):
            read = partial(tesseract, setting=("--psm", "6")) if whole else tesseract
            peers["Tesseract"] = projected(partial(read, sample[:1]), partial(read, sample), len(sample))
        return peers

    boxes = [f"--crop={METER['crop']}", *(f"--dial={box}" for box in METER["dial"])]
    for title, arguments, kind, sizes in (
        ("`classify`, digits", ["classify"], "digit", FILES),
        ("`read`, numbers", ["read"], "number", FILES),
        ("`read`, bills", ["read"], "bill", PAGES),
        ("`read --words`, bills", ["read", "--words"], "bill", PAGES),
        ("`read --dial`, meters", ["read", *boxes], "meter", FRAMES),
        ("`table`, photos", ["table"], "table", PAGES),
        ("`table`, scans", ["table"], "scan", PAGES),
        ("`table`, PDFs", ["table"], "PDF", PAGES),
    ):

        def ours(count: int, threads: int | None = None, arguments=arguments, kind=kind) -> float:
            return command(*arguments, "--json", inputs.folder(kind, count), threads=threads)

        run_digitry(*arguments, *inputs.files(kind, 1))  # compiles the kernels
        yield Job(title, "files", sizes, ours, peers_on(kind), threaded=True)

    def watch(source: Callable[[int], Path]) -> Callable[[int], float]:
        return lambda count: command("watch", source(count), *boxes, "--counter", f"--count={count}")

    yield Job("`watch`, a folder", "frames", FRAMES, watch(partial(inputs.folder, "meter")))
    yield Job("`watch`, a video", "frames", FRAMES, watch(inputs.video))


@timings("Starting")
def starting(inputs: Inputs) -> Iterator[Job]:
    """A first run has an empty cache, so it compiles the kernels that it needs."""

    def first_run(name: str) -> float:
        with tempfile.TemporaryDirectory() as empty:
            kind = {"classify": "digit", "read": "number", "table": "table"}[name]
            return command(name, inputs.files(kind, 1)[0], NUMBA_CACHE_DIR=empty)

    def studio(_: str) -> float:
        start = time.perf_counter()
        with started():
            return time.perf_counter() - start

    yield Job("Start-up", "", ["`--help`"], lambda _: command("--help"))
    yield Job("First run, compiling", "", ["classify", "read", "table"], first_run)
    yield Job("`studio`, until it listens", "", [""], studio)


@timings("Commands that teach")
def teaching(inputs: Inputs) -> Iterator[Job]:
    """A command is timed as a whole process, with the fonts that Matplotlib brings."""
    fonts, scratch = f"--fonts={matplotlib_fonts()}", inputs.scratch
    model, pack, onnx = (f"--output={scratch / name}" for name in ("m.safetensors", "p.npz", "m.onnx"))

    def sampled(*arguments: str) -> Callable[..., float]:
        return lambda count, threads=None: command(*arguments, fonts, f"--samples={count}", threads=threads)

    def on_digits(*arguments: str) -> Callable[..., float]:
        return lambda count, threads=None: command(*arguments, inputs.folder("digit", count), threads=threads)

    def samples(count: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            return command("samples", folder, fonts, f"--samples={count}", "--force")

    def list_fonts(count: int) -> float:
        folder, every = scratch / f"fonts-{count}", sorted(matplotlib_fonts().glob("*.ttf"))
        folder.mkdir(exist_ok=True)
        for number in range(count):
            shutil.copy(every[number % len(every)], folder / f"{number}.ttf")
        return command("fonts", f"--fonts={folder}")

    for name, job, sizes in (
        ("`train`", sampled("train", model, "--force"), (200, 2000, 20_000)),
        ("`train --from numbers`", sampled("train", model, "--force", "--from=numbers"), (100, 1000, 10_000)),
        ("`train --from words`", sampled("train", model, "--force", "--from=words"), (100, 300, 3000)),
        ("`compare --net mlp`", sampled("compare", "--net=mlp"), (200, 1000, 10_000)),
    ):
        job(sizes[0])  # compiles the kernels
        yield Job(name, "samples", sizes, job, threaded=True)
    yield Job("`evaluate`", "files", (10, 1000, 10_000), on_digits("evaluate"), threaded=True)
    yield Job("`pack`", "files", (10, 1000, 10_000), on_digits("pack", pack, "--force"), threaded=True)
    yield Job("`samples`", "samples", (10, 500, 5000), samples)
    yield Job("`fonts`", "font files", (1, 30, 300), list_fonts)
    yield Job("`export`", "", ["digits", "numbers"], lambda name: command("export", name, onnx, "--force"))
