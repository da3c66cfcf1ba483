"""How many random patterns a Hopfield memory holds: `python -m benchmarks.hopfield`.

A pattern is held if a recall that starts from it, or from a damaged copy, ends with at least 97% of the
units right. The capacity is the greatest load at which half of the patterns are held.
"""

import numpy as np

from benchmarks.common import print_table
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


def main() -> None:
    rules = ("hebb", "storkey", "projection")
    rows = [[rule, *(f"{capacity(rule, damage):.3f}" for damage in (0, 0.1))] for rule in rules]
    print_table(["Rule", f"Capacity / N, for N = {UNITS}", "From cues with 10% of the units flipped"], rows)
    print(f"modern, with 10 N patterns and 10% flipped: {held('modern', 10 * UNITS, 0.1):.0%} held")


if __name__ == "__main__":
    main()
