"""What the benchmarks share: the measuring sets, their scoring rules, the OCR peer, and tables.

The sets are looked for in the folder that DIGITRY_DATA names, or else in `../shared/data`.
"""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from digitry.store.datasets import Dataset, load_dataset

DATA = Path(os.environ.get("DIGITRY_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
LOOK_ALIKES = str.maketrans("OoQD〇。lI|i!/丨ZzSsbGTBgq", "00000011111112255667899")
CORES = os.cpu_count() or 1
# An ordinary install keeps its bytecode, and buffers its output.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
}


def run_digitry(*arguments: object, **environment: str) -> bytes:
    """Run a command as a process of its own, and return what it printed. An error ends the benchmark."""
    command = [sys.executable, "-m", "digitry", *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, env=ENVIRONMENT | environment, check=False)
    if ran.returncode not in (0, 1) or b"Traceback" in ran.stderr:
        sys.exit(ran.stderr.decode())
    return ran.stdout


def peak_megabytes(*arguments: object, folder: Path | None = None) -> int:
    """Run a command, and return the most memory that its process held, as seen every few milliseconds."""
    import psutil

    command, peak = [sys.executable, "-m", "digitry", *map(str, arguments)], 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, env=ENVIRONMENT, **quiet) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.003)
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return round(peak / 1e6)


def set_path(name: str) -> Path:
    """The folder, zip or .npz of a measuring set."""
    for path in (DATA / name, DATA / f"{name}.zip", DATA / f"{name}.npz"):
        if path.exists():
            return path
    sys.exit(f"The set {name} is not in {DATA}. Set DIGITRY_DATA to the folder that holds it.")


def load_set(name: str, limit: int | None = None) -> Dataset:
    """A measuring set, or its first `limit` pictures."""
    dataset = load_dataset(set_path(name))
    return dataset.subset(range(len(dataset))[:limit])


def load_mnist() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """MNIST as x_train, y_train, x_test, y_test, with pictures of shape (28, 28) and values 0-255."""
    with np.load(set_path("mnist")) as arrays:
        return arrays["x_train"], arrays["y_train"], arrays["x_test"], arrays["y_test"]


def digits_of(text: str) -> str:
    return re.sub(r"\D", "", text)


def digits_right(text: str, label: str) -> bool:
    """The score of a line: all its digits are right, other characters aside."""
    return digits_of(text) == digits_of(label)


def text_right(text: str, label: str) -> bool:
    """The strict score of a line: the whole text is right, with comma and point counted as one."""
    return "".join(text.split()).replace(",", ".") == "".join(label.split()).replace(",", ".")


def numbers_found(texts: Iterable[str], label: str) -> tuple[int, int]:
    """The score of a photo: how many labelled numbers were read, each reading used once, and of how many."""
    wanted = Counter(map(digits_of, label.split()))
    return (wanted & Counter(map(digits_of, texts))).total(), wanted.total()


def percent(outcomes: Iterable[bool]) -> float:
    return 100 * float(np.mean(list(outcomes)))


class PaddleOCR:
    """The peer: PP-OCRv6 small through RapidOCR, its recogniser alone."""

    def __init__(self, threads: int = -1) -> None:
        from rapidocr import RapidOCR

        self.engine = RapidOCR(
            params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": threads}
        )

    def read(self, source: str | bytes | Path | np.ndarray | Image.Image) -> str:
        """The text of one crop: an item of `Dataset.sources`, so that the peer sees the colours."""
        result = self.engine(source, use_det=False, use_cls=False, use_rec=True)
        return "".join(result.txts or ()).strip()

    def read_many(self, sources: Sequence[str | bytes]) -> list[str]:
        """The texts of many crops, through the recogniser's own batching."""
        from rapidocr.ch_ppocr_rec import TextRecInput

        self.read(sources[0])  # Loads the recogniser.
        pictures = [self.engine.load_img(source) for source in sources]
        return [text.strip() for text in self.engine.text_rec(TextRecInput(img=pictures)).txts]

    @staticmethod
    def readings(text: str) -> tuple[str, str]:
        """The peer counts as right if either is: its text, or that with look-alike letters as digits."""
        return text, text.translate(LOOK_ALIKES)


def table_text(headings: Sequence[str], rows: Iterable[Sequence[object]], aligned: bool = True) -> str:
    """A Markdown table, ready for the docs. Floats get one decimal, and None an empty cell."""
    lines = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) * aligned for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * max(width, 3) for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
