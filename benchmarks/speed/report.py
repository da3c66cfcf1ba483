"""Jobs as a section of the page of results, and the plot of all those sections."""

import argparse
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from benchmarks.common import table_text
from benchmarks.page import PAGE, written_rows
from benchmarks.results import Part, section
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.jobs import Job, Times
from digitry.plots.figures import figure_and_axes, save_figure

SIZES = ("Small", "Usual", "Large")
RATIOS = "Peer's times over ours"


def _figure(number: float) -> str:
    return f"{number:.2g}" if number < 9.95 else f"{number:.0f}"


def _time(seconds: float) -> str:
    return f"{_figure(seconds)} s" if seconds >= 0.995 else f"{_figure(1000 * seconds)} ms"


def _row(job: Job, times: Times) -> list[str | None]:
    sizes = ", ".join(f"{size:,}" if isinstance(size, int) else str(size) for size in job.sizes)
    ratios = (
        f"{name}: {', '.join(map(_figure, np.divide(theirs, times.ours)))}"
        for name, theirs in times.peers.items()
    )
    gain = times.alone and _figure(times.alone / times.ours[-1])
    return [
        job.name,
        f"{sizes} {job.unit}".strip(),
        *[*map(_time, times.ours), "", ""][:3],
        gain,
        "<br>".join(ratios),
    ]


def timings(title: str, peers: Sequence[str] = ()) -> Callable[[Callable[[Inputs], Iterable[Job]]], Part]:
    """As `section`, for a function that yields jobs to time. Columns that no job fills are left out."""

    def decorate(jobs: Callable[[Inputs], Iterable[Job]]) -> Part:
        @functools.wraps(jobs)
        def measure(options: argparse.Namespace, inputs: Inputs) -> Iterator[str]:
            chosen = (job.smallest() if options.tiny else job for job in jobs(inputs))
            rows = [["Job", "Inputs", *SIZES, "Gain from threads", RATIOS]]
            rows += [_row(job, job.measure()) for job in chosen]
            headings, *rows = zip(
                *(column for column in zip(*rows, strict=True) if any(column[1:])), strict=True
            )
            yield table_text(headings, rows, aligned=False)
            yield f"The seed was {options.seed}."

        return section(title, peers)(measure)

    return decorate


def plot(parts: Sequence[Part]) -> None:
    """Each job beside its fastest peer. It is drawn from the page, since the parts may have run apart."""
    ratios = {
        row["Job"].replace("`", ""): np.min(
            [np.array(own.split(", "), float) for own in re.findall(r": ([\d., ]+)", row[RATIOS])], axis=0
        )
        for part in parts
        for row in written_rows(part.title)
        if row.get(RATIOS)
    }
    figure, axes = figure_and_axes(None, (8, 1.2 + 0.27 * len(ratios)))
    colours = "#E69F00", "#009E73", "#0072B2"
    for place, (size, marker, colour) in enumerate(zip(SIZES, "o^s", colours, strict=True)):
        own = [each[place] if place < len(each) else np.nan for each in ratios.values()]
        axes.plot(own, range(len(ratios)), marker, color=colour, label=size.lower(), markersize=6, alpha=0.85)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(ratios)), ratios)
    axes.set(xscale="log", xlabel="The fastest peer's time over ours", ylim=(len(ratios) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    save_figure(figure, PAGE.parent / "images" / "speed.png")
