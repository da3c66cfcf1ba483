"""The table and the plot of docs/benchmarks.md."""

import platform
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numba.core.codegen import ll

from benchmarks.common import CORES, table_text
from digitry.engine import LANES
from digitry.files import write_file
from digitry.plots.figures import figure_and_axes, save_figure

DOCS = Path(__file__).parents[2] / "docs"
START, END = "<!-- python -m benchmarks writes from here -->", "<!-- to here -->"
PACKAGES = ("numba", "rapidocr", "onnxruntime", "torch", "jax", "scikit-learn", "minisom")
SIZES = ("Tiny", "Usual", "Ten times")


def _figure(number: float) -> str:
    return f"{number:.2g}" if number < 10 else f"{number:,.0f}"


def _time(seconds: float) -> str:
    return f"{_figure(seconds)} s" if seconds >= 0.995 else f"{_figure(1000 * seconds)} ms"


def table(results: list[dict]) -> str:
    rows = []
    for result in results:
        ours, alone = result["ours"], result["alone"]
        ratios = [
            f"{name} {', '.join(map(_figure, np.divide(times, ours)))}"
            for name, times in result["peers"].items()
        ]
        times = [*map(_time, ours), "", ""][:3]
        rows.append(
            [
                result["name"],
                result["inputs"],
                *times,
                alone and _figure(alone / ours[-1]),
                "<br>".join(ratios),
            ]
        )
    return table_text(
        ["Job", "Inputs", *SIZES, "Gain from threads", "Peer's times over ours"], rows, aligned=False
    )


def plot(results: list[dict], path: Path) -> None:
    raced = [result for result in results if result["peers"]]
    figure, axes = figure_and_axes(None, (8, 1.2 + 0.27 * len(raced)))
    ratios = np.array([np.min(list(result["peers"].values()), axis=0) / result["ours"] for result in raced])
    for size, own, marker, colour in zip(
        SIZES, ratios.T, "o^s", ("#E69F00", "#009E73", "#0072B2"), strict=True
    ):
        axes.plot(own, range(len(raced)), marker, color=colour, label=size.lower(), markersize=6, alpha=0.85)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(raced)), [result["name"].replace("`", "") for result in raced])
    axes.set(xscale="log", xlabel="The fastest peer's time over ours", ylim=(len(raced) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    save_figure(figure, path)


def write(results: list[dict], seed: int) -> None:
    machine = (
        f"{CORES} cores ({platform.machine()}, {ll.get_host_cpu_name()}, vectors of {32 * LANES} bits),"
        f" {platform.system()}, Python {platform.python_version()}"
    )
    packages = ", ".join(f"{name} {version(name).partition('+')[0]}" for name in PACKAGES)
    page = DOCS / "benchmarks.md"
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    measured = f"\n\nOn {machine}, with seed {seed}.\n{packages}.\n\n{table(results)}\n\n"
    write_file(page, f"{before}{START}{measured}{END}{rest.partition(END)[2]}".encode())
    plot(results, DOCS / "images" / "speed.png")
