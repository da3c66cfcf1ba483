"""Running jobs side by side, on helper threads that wait between jobs."""

import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

from digitry.checks import check_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_idle: list[SimpleQueue[Any]] = []
"""The inbox of each helper that has no job. Starting a thread takes as long as a small step does."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def thread_count(asked: int | None, worthwhile: int) -> int:
    """The threads asked for, or else one a core as far as the work is worth them."""
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        allowed = os.environ.get("OMP_NUM_THREADS", "")  # joblib and Dask set this in their workers
        return max(1, min(int(allowed) if allowed.isdecimal() else worthwhile, cores or 1, worthwhile))
    return check_whole("threads", asked, 1, 1024)


def _help(inbox: SimpleQueue[Any]) -> None:
    while True:
        job, outbox = inbox.get()
        failure = None
        try:
            job()
        except BaseException as error:
            failure = error
        _idle.append(inbox)
        outbox.put(failure)
        del job, outbox, failure


def run_together(jobs: Sequence[Callable[[], object]]) -> None:
    """Run the first job on this thread, and each other at once on a thread of its own."""
    outbox: SimpleQueue[BaseException | None] = SimpleQueue()
    for job in jobs[1:]:
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_help, args=(inbox,), name="digitry helper", daemon=True).start()
        inbox.put((job, outbox))
    try:
        jobs[0]()
    finally:
        failures = [outbox.get() for _ in jobs[1:]]
    for failure in filter(None, failures):
        raise failure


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
