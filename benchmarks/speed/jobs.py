"""What is timed, and how."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

LONG_ENOUGH, MOST_TURNS = 0.4, 300


def timed(action: Callable[[], object], warm: bool = True) -> float:
    """The median seconds of as many turns as fit in `LONG_ENOUGH`. A short first turn only warms up."""
    time.sleep(0.05)  # The last contender's threads stop spinning.
    times: list[float] = []
    while sum(times) < LONG_ENOUGH and len(times) < MOST_TURNS:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
        if warm and len(times) == 1 and times[0] < 5 * LONG_ENOUGH:
            times, warm = [], False
    return statistics.median(times)


@dataclass(frozen=True)
class Times:
    """Seconds at each size. `alone` is ours on one thread, at the largest."""

    ours: list[float]
    peers: dict[str, list[float]]
    alone: float | None


@dataclass(frozen=True)
class Job:
    """`ours` and each of `peers` take a size and give seconds. If `threaded`, ours also takes `threads`."""

    name: str
    unit: str
    sizes: Sequence[Any]
    ours: Callable[..., float]
    peers: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)
    threaded: bool = False
    rounds: int = 1
    """How often the sides take turns. Each keeps its best."""

    def smallest(self) -> "Job":
        return replace(self, sizes=self.sizes[:1], rounds=1)

    def measure(self) -> Times:
        """The sides take turns at each size, so that a slow spell of the machine falls on all."""
        ours, peers = [], {name: [] for name in self.peers}
        for size in self.sizes:
            turns = [[side(size) for side in (self.ours, *self.peers.values())] for _ in range(self.rounds)]
            for times, own in zip((ours, *peers.values()), zip(*turns, strict=True), strict=True):
                times.append(min(own))
        alone = (
            min(self.ours(self.sizes[-1], threads=1) for _ in range(self.rounds)) if self.threaded else None
        )
        return Times(ours, peers, alone)
