"""Programs that work together, one a thread, and wait for each other at barriers."""

import ctypes
import math
import time
from collections.abc import Callable
from functools import cache, cached_property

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
    """The same calls can also be made in turn on one thread, with the same results, where that is quicker."""

    def __init__(self, size: int, scratch: dict[str, Array] | None = None) -> None:
        self.programs = [Program(scratch) for _ in range(size)]
        self._steps, self._halt = allocate(2, 8, dtype=np.int64)
        self._failures: list[BaseException] = []
        self._phases: list[list[slice]] = []
        """Between two barriers, each program's rows."""
        self._starts = [0] * size
        self._tables: list[Array] = []
        self._pace = Pace()
        self.calls_python = False

    def barrier(self) -> None:
        """Make each program wait here for the others."""
        ends = [len(program.words) for program in self.programs]
        if len(ends) > 1 and ends != self._starts:
            self._phases.append(list(map(slice, self._starts, ends)))
            arrivals = allocate(1, dtype=np.int64)
            for program in self.programs:
                program.call(_meet, arrivals, len(ends), _held_lock(), self._halt)
            self._starts = [len(program.words) for program in self.programs]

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

    def _runner(self, parts: list[tuple[Program, slice]]) -> Callable[[], None]:
        self._tables.append(table := linked(parts))
        return interpret.bound(table, len(table), parts[0][0].clock, self._steps, self._halt)

    @cached_property
    def _together(self) -> list[Callable[[], None]]:
        return [self._runner([(program, slice(None))]) for program in self.programs]

    @cached_property
    def _in_turn(self) -> Callable[[], None]:
        self._clocks = clocks = Program()
        for program in self.programs:
            clocks.call(_copy_clock, clocks.clock, program.clock)
        phases = [*self._phases, [slice(start, None) for start in self._starts]]
        rows = [part for phase in phases for part in zip(self.programs, phase, strict=True)]
        return self._runner([(clocks, slice(None)), *rows])

    def run(self, steps: int = 1) -> None:
        """Make all the calls, that many times over."""
        if len(self.programs) == 1:
            self._steps[:2] = 0, steps
            self._together[0]()
        else:
            done = 0
            while done < steps:
                count = min(steps - done, self._pace.steps())
                self._steps[:2] = done, done + count
                jobs, start = self._together if self._pace.together else [self._in_turn], time.perf_counter()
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
