"""Programs that work together, and wait for each other at barriers."""

import ctypes
import math
import time
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from digitry.engine.backend.kernels import Longs, deferred, kernel
from digitry.engine.backend.program import Program, interpret, linked
from digitry.engine.backend.simd import Array, allocate
from digitry.engine.backend.threads import run_together

SPINS_BEFORE_A_NAP, NAP_MICROSECONDS = 300_000, 30

_count_up, _peek, _nap = deferred("instructions", "count_up", "peek", "nap")


@cache
def _held_lock() -> int:
    lock: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
    return lock


@kernel
def _meet(arrivals: Longs, threads: int, lock: int, halt: Longs) -> None:
    everyone = (_count_up(arrivals) // threads + 1) * threads
    spins = 0
    while _peek(arrivals) < everyone and not _peek(halt):
        spins += 1
        if spins > SPINS_BEFORE_A_NAP:
            _nap(lock, NAP_MICROSECONDS)


class Team:
    """Fewer threads than programs take them in turn, phase by phase, with the same results."""

    def __init__(self, size: int, scratch: dict[str, Array] | None = None) -> None:
        self.programs = [Program(scratch) for _ in range(size)]
        self.threads = size
        """The most that it may use."""
        self.calls_python = False
        self._steps, self._halt = allocate(2, 8, dtype=np.int64)
        self._failures: list[BaseException] = []
        self._barriers = [[0] * size]
        """Where each program's rows start, and where they reach each barrier."""
        self._jobs: dict[int, list[Callable[[], None]]] = {}
        self._kept: list[object] = []
        self._pace = Pace()

    def barrier(self) -> None:
        """Make each program wait here for the others."""
        if (ends := [len(program.words) for program in self.programs]) != self._barriers[-1]:
            self._barriers.append(ends)

    def call_python(self, program: Program, function: Callable[[], None]) -> None:
        """If it fails, every program stops before the next barrier, and `run` raises its error."""
        failures, halt, self.calls_python = self._failures, self._halt, True

        def guarded() -> None:
            try:
                function()
            except BaseException as error:
                failures.append(error)
                halt[0] = 1

        program.call_python(guarded)

    def _jobs_for(self, threads: int) -> list[Callable[[], None]]:
        if threads not in self._jobs:
            arrivals = allocate(1, dtype=np.int64)
            self._jobs[threads] = [self._job(thread, threads, arrivals) for thread in range(threads)]
        return self._jobs[threads]

    def _job(self, thread: int, threads: int, arrivals: Array) -> Callable[[], None]:
        numbers, clock = range(thread, len(self.programs), threads), self.programs[thread].clock
        start, meeting = Program(), Program()
        for n in numbers[1:]:
            start.call(_copy_clock, clock, self.programs[n].clock)
        if threads > 1:
            meeting.call(_meet, arrivals, threads, _held_lock(), self._halt)
        parts = [(start, slice(None))]
        for before, after in pairwise(self._barriers):
            parts += [
                *((self.programs[n], slice(before[n], after[n])) for n in numbers),
                (meeting, slice(None)),
            ]
        parts += [(self.programs[n], slice(self._barriers[-1][n], None)) for n in numbers]
        self._kept += start, meeting, (table := linked(parts))
        return interpret.bound(table, len(table), clock, self._steps, self._halt)

    def run(self, steps: int = 1) -> None:
        """Make all the calls, that many times over."""
        if self.threads == 1:
            self._steps[:2] = 0, steps
            self._jobs_for(1)[0]()
        else:
            done = 0
            while done < steps and not self._failures:
                count = min(steps - done, self._pace.steps())
                self._steps[:2] = done, done + count
                jobs, start = self._jobs_for(self.threads if self._pace.together else 1), time.perf_counter()
                run_together(jobs)
                self._pace.note(count, time.perf_counter() - start)
                done += count
        if self._failures:
            raise self._failures[0]


@kernel
def _copy_clock(source: Longs, target: Longs) -> None:
    target[0] = source[0]


class Pace:
    """Finds by the clock whether a team is quicker together or in turn, as it is on a crowded machine.

    The quicker way runs for a stretch, and the other then gets a short trial.
    """

    SHORTEST_STRETCH, FEWEST_STEPS = 0.002, 8
    TRIALS = {True: 0.002, False: 0.001}  # noqa: RUF012 (in seconds)
    TRIALS_SHARE = 0.02
    """Of all the time, what trials may lose."""

    def __init__(self) -> None:
        self.together, self._on_trial = True, False
        self._step_seconds = {True: math.inf, False: math.inf}
        self._length, self._steps, self._seconds = self.SHORTEST_STRETCH, 0, 0.0

    def steps(self) -> int:
        """How many to take before the next look at the clock."""
        each = self._seconds / self._steps if self._steps else self._step_seconds[self.together]
        if each == math.inf:
            return 2 if self._on_trial else self.FEWEST_STEPS
        return math.ceil(max(self._length - self._seconds, 0) / max(each, 1e-7)) or 1

    def note(self, steps: int, seconds: float) -> None:
        self._steps, self._seconds = self._steps + steps, self._seconds + seconds
        if self._seconds < self._length or (self._steps < self.FEWEST_STEPS and not self._on_trial):
            return
        each = self._step_seconds[self.together] = self._seconds / self._steps
        if self._on_trial:
            lost = (each - self._step_seconds[not self.together]) * self._steps
            self.together ^= lost > 0
            self._length = max(lost / self.TRIALS_SHARE, self.SHORTEST_STRETCH)
        else:
            self.together = not self.together
            self._length = self.TRIALS[self.together]
        self._on_trial, self._steps, self._seconds = not self._on_trial, 0, 0.0
