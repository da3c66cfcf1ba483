"""Running programs side by side, and making them wait for each other."""

import ctypes
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from digitry.engine.backend.kernels import Longs, deferred, kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import allocate
from digitry.errors import DigitryError

Item = TypeVar("Item")
Result = TypeVar("Result")

SPINS_BEFORE_A_NAP, NAP_MICROSECONDS = 300_000, 30
SECONDS_TO_JUDGE, SECONDS_IN_TURN, CORES_WORTH_THREADS = 0.1, 0.5, 1.25

_count_up, _peek, _nap = deferred("instructions", "count_up", "peek", "nap")


def thread_count(asked: int | None, worthwhile: int) -> int:
    """The threads asked for, or else one a core as far as the work is worth them."""
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        allowed = os.environ.get("OMP_NUM_THREADS", "")  # joblib and Dask set this in their workers
        return max(1, min(int(allowed) if allowed.isdecimal() else worthwhile, cores or 1, worthwhile))
    if not isinstance(asked, Integral) or not 1 <= asked <= 1024:
        raise DigitryError(f"threads must be a whole number from 1 to 1,024, not {asked!r}")
    return int(asked)


def run_together(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run the first job on this thread, and each other on a thread of its own."""
    if len(jobs) == 1:
        return [jobs[0]()]
    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        others = [pool.submit(job) for job in jobs[1:]]
        return [jobs[0](), *(other.result() for other in others)]


def map_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> list[Result]:
    """Like `map`, for a function that mostly runs without the GIL, and long enough to be worth a thread."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        for number in waiting:
            results[number] = function(items[number])

    run_together([work] * max(min(thread_count(threads, len(items)), len(items)), 1))
    return results


@cache
def _held_lock() -> int:
    lock: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
    return lock


@kernel
def _meet(arrivals: Longs, threads: int, lock: int) -> None:
    everyone = (_count_up(arrivals) // threads + 1) * threads
    spins = 0
    while _peek(arrivals) < everyone:
        spins += 1
        if spins > SPINS_BEFORE_A_NAP:
            _nap(lock, NAP_MICROSECONDS)


def barrier(programs: Sequence[Program]) -> None:
    """Make each program wait here for the others."""
    if len(programs) > 1:
        arrivals = allocate(1, dtype=np.int64)
        for program in programs:
            program.call(_meet, arrivals, len(programs), _held_lock(), shared=False)


@kernel
def _set_clock(source: Longs, target: Longs) -> None:
    target[0] = source[0]


class Team:
    """Programs that work together, one a thread.

    On a busy machine, threads lose more by waiting for each other than they gain. A team that finds
    itself with about one core makes the same calls on one thread for a while, with the same results.
    """

    def __init__(self, size: int) -> None:
        self._in_turn = Program()
        self.programs = [Program(self._in_turn) for _ in range(size)] if size > 1 else [self._in_turn]
        for program in self.programs if size > 1 else ():
            self._in_turn.call(_set_clock, self._in_turn.clock, program.clock)

    def run(self, steps: int) -> None:
        if len(self.programs) == 1 or _crowding.now():
            self._in_turn.run(steps)
        else:
            start, spent = time.perf_counter(), list[float]()

            def work(run: Callable[[int], None]) -> None:
                before = time.thread_time()
                run(steps)
                spent.append(time.thread_time() - before)

            run_together([partial(work, program.run) for program in self.programs])
            _crowding.note(time.perf_counter() - start, sum(spent))
        for program in self.programs:
            if program.failures:
                raise program.failures.pop()


class _Crowding:
    """Whether this process's teams have lately had little more than one core."""

    seconds = core_seconds = until = 0.0
    stretches = 0

    def now(self) -> bool:
        return time.perf_counter() < self.until

    def note(self, seconds: float, core_seconds: float) -> None:
        self.seconds, self.core_seconds = self.seconds + seconds, self.core_seconds + core_seconds
        if self.seconds > SECONDS_TO_JUDGE:
            # One bad stretch may be chance. Each further one in a row keeps the threads off for longer.
            self.stretches = (
                self.stretches + 1 if self.core_seconds < CORES_WORTH_THREADS * self.seconds else 0
            )
            self.until = time.perf_counter() + min((self.stretches - 1) * SECONDS_IN_TURN, 5)
            self.seconds = self.core_seconds = 0.0


_crowding = _Crowding()
