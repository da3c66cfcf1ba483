"""How many random patterns a Hopfield memory holds."""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.common import table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.nets import HopfieldMemory

UNITS = 1000
CUES = 100


def held(rule: str, count: int, damage: float) -> float:
    rng = np.random.default_rng(count)
    patterns = rng.choice([-1, 1], (count, UNITS))
    chosen = patterns[rng.permutation(count)[:CUES]]
    cues = np.where(rng.random(chosen.shape) < damage, -chosen, chosen)
    recalled = HopfieldMemory(rule, random_state=0).fit(patterns).transform(cues)
    return float(np.mean((recalled == chosen).mean(axis=1) >= 0.97))


def capacity(rule: str, damage: float) -> float:
    # With as many patterns as units the projection has no links left, and holds anything.
    fits, fails = 1, UNITS
    while fails - fits > 2:
        middle = (fits + fails) // 2
        fits, fails = (middle, fails) if held(rule, middle, damage) >= 0.5 else (fits, middle)
    return fits / UNITS


@section("Hopfield capacity")
def capacities(options: argparse.Namespace) -> Iterator[str]:
    """A random pattern is held if a recall ends with at least 97% of its units right. The capacity is the
    most patterns of which half are held, as a share of the N = 1,000 units. Hebb's limit of 0.138 N is for
    an infinite memory, and a finite one holds a little more."""
    rules = ("hebb", "storkey", "projection")
    rows = [[rule, *(f"{capacity(rule, damage):.3f}" for damage in (0, 0.1))] for rule in rules]
    yield table_text(["Rule", "From the pattern itself", "From a cue with 10% flipped"], rows)
    share = held("modern", 10 * UNITS, 0.1)
    yield f"Among 10 N patterns, the modern rule recalls {share:.0%} of {CUES} such cues."


def main() -> None:
    run_parts(parts_parser(__doc__, [capacities]).parse_args(), [capacities])


if __name__ == "__main__":
    main()
