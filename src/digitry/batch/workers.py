"""Mapping a function over a stream of tasks on every core, in order, with few tasks in flight.

The workers are processes. Decoding and normalising a small picture is mostly Python, so threads would
queue for the GIL and gain nothing.
"""

import itertools
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2

from digitry.engine import thread_count
from digitry.errors import DigitryError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Seconds of work to do alone before workers are worth starting. A forked one is ready at once.
PATIENCE_BEFORE_FORKING, PATIENCE_BEFORE_SPAWNING = 0.03, 1.0
TASKS_AHEAD = 3
MOST_WORKERS = 60 if sys.platform == "win32" else 1024  # Windows cannot wait for more at once.

_function: Callable[[Any], Any]  # Set in each worker, so that the model is sent only once.


def map_in_order(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: int | None = None
) -> Generator[Result, None, None]:
    """Like `map`. A short job is done in this process, and a longer one moves to `workers` others."""
    tasks = iter(tasks)
    most = min(thread_count(workers, MOST_WORKERS), MOST_WORKERS)
    if multiprocessing.current_process().daemon:  # A pool's worker may not start processes.
        most = 1
    # The first task also compiles the kernels, which the workers then find ready.
    start = time.perf_counter()
    for task in tasks:
        yield function(task)
        patience = PATIENCE_BEFORE_FORKING if _can_fork() else PATIENCE_BEFORE_SPAWNING
        if most > 1 and time.perf_counter() - start > patience:
            break
    ahead = list(itertools.islice(tasks, most))
    if len(ahead) < 2:
        yield from map(function, ahead)
        return
    with _pool(function, len(ahead)) as pool:
        pending: deque[Future[Result]] = deque()
        try:
            for task in itertools.chain(ahead, tasks):
                pending.append(pool.submit(_work, task))
                while pending and (pending[0].done() or len(pending) > TASKS_AHEAD * len(ahead)):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenExecutor as error:
            raise DigitryError("a worker process died, perhaps out of memory; try fewer --threads") from error
        finally:
            for future in pending:
                future.cancel()


def _can_fork() -> bool:
    """Only on Linux, and only with no other thread, which might hold a lock that the copy never gets back."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _pool(function: Callable[[Any], Any], size: int) -> Iterator[Executor]:
    settings: dict[str, Any] = {"initializer": _start_worker, "initargs": (function,)}
    if _can_fork():
        pool = ProcessPoolExecutor(size, multiprocessing.get_context("fork"), **settings)
    else:
        # Unlike multiprocessing's, loky's fresh processes do not run the user's script again.
        from joblib.externals import loky

        pool = loky.ProcessPoolExecutor(size, env={"OPENBLAS_NUM_THREADS": "1"}, **settings)
    usual = cv2.getNumThreads()
    cv2.setNumThreads(1)  # Ends OpenCV's own threads, which a forked worker would wait for in vain.
    try:
        with pool:
            yield pool
    finally:
        cv2.setNumThreads(usual)


def _start_worker(function: Callable[[Any], Any]) -> None:
    from threadpoolctl import threadpool_limits

    global _function
    _function = function
    # The other cores have workers of their own, and the threads of NumPy's BLAS would spin on them.
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    prepare_worker()


def prepare_worker() -> None:
    """Make this process a helper of its parent: on one core, deaf to Ctrl-C, and ending when it does."""
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to deal with.
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()


def _end_with_parent(parent: int) -> None:
    """A killed parent cannot stop its workers, which would hold its pipes open for ever.

    On Windows an orphan keeps its parent's number, and elsewhere loky's workers have no sentinel.
    """
    sentinel = getattr(multiprocessing.parent_process(), "sentinel", None)
    sentinels = [] if sentinel is None else [sentinel]
    while os.getppid() == parent and not multiprocessing.connection.wait(sentinels, 0.5):
        pass
    os._exit(1)


def _work(task: Any) -> Any:
    return _function(task)
