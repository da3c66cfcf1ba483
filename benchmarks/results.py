"""The parts of a benchmark. Each has one section of docs/results.md, which `--write` replaces.

A part is a function under `@section(TITLE)`. Its docstring is the section's method, and it yields the
section's tables and sentences as Markdown. The command and the hardware are added here. A title that the
page lacks is put at its end, and the section can then be moved anywhere.
"""

import argparse
import inspect
import platform
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from benchmarks import headlines
from benchmarks.common import CORES
from benchmarks.page import replace
from digitry.engine import LANES


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    method: str
    peers: Sequence[str]
    measure: Callable[..., Iterable[str]]


def section(title: str, peers: Sequence[str] = ()) -> Callable[[Callable[..., Iterable[str]]], Part]:
    """Make a function a part. `peers` names the packages whose versions the section is to give."""
    return lambda measure: Part(measure.__name__, title, inspect.getdoc(measure) or "", peers, measure)


def parts_parser(description: str | None, parts: Sequence[Part]) -> argparse.ArgumentParser:
    """A parser whose arguments name some of `parts`, and which has `--write`."""
    names = [part.name for part in parts]

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(names)}")
        return name

    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", type=known, metavar="PART", help=f"any of {', '.join(names)}; by default all"
    )
    parser.add_argument("--write", action="store_true", help="put the results into docs/results.md")
    return parser


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--no-peers", action="store_true", help="measure digitry alone")
    choice.add_argument(
        "--keep-peers",
        action="store_true",
        help="copy the peers' accuracy from docs/results.md, since it is slow to measure; still time them",
    )


def run_parts(options: argparse.Namespace, parts: Sequence[Part], *more: object) -> None:
    """Call each chosen part with the options and `more`, print what it yields, and write it if asked."""
    for part in parts:
        if options.parts and part.name not in options.parts:
            continue
        print(f"### {part.title}\n", flush=True)
        blocks = []
        for block in part.measure(options, *more):
            print(block, end="\n\n", flush=True)
            blocks.append(block)
        if options.write:
            command = _command([part.name] if len(parts) > 1 else [], options.parts)
            peers = "".join(f", {name} {version(name).partition('+')[0]}" for name in part.peers)
            replace(part.title, [part.method, *blocks, f"Measured by `{command}` on {hardware()}{peers}."])
            headlines.write()


def hardware() -> str:
    return (
        f"{CORES} cores ({get_host_cpu_name()}, vectors of {32 * LANES} bits),"
        f" with {platform.system()}, Python {platform.python_version()}"
    )


def _command(own: Sequence[str], named: Sequence[str]) -> str:
    """This run's command line for one part. Whole paths are cut to their names, as they suit one machine."""
    module = sys.modules["__main__"].__spec__.name.removesuffix(".__main__")
    words = [word for word in sys.argv[1:] if word not in {*named, "--write", "--keep-peers"}]
    words = [Path(word).name if Path(word).is_absolute() else word for word in words]
    return shlex.join(["python", "-m", module, *own, *words])
