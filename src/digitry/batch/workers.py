"""Mapping a function over a stream of tasks on every core, in order, with few tasks in flight.

This process is one of the workers, so nothing waits while the others start. They are processes too: decoding
a small picture is mostly Python, so threads would queue for the GIL. Unlike multiprocessing's, loky's
processes are neither forks nor run the user's script again.
"""

import gc
import itertools
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cv2

from digitry.engine import thread_count
from digitry.errors import DigitryError
from digitry.files import naming_failures
from digitry.prefetch import prefetch

Result = TypeVar("Result")
Task = tuple[Any, ...]

SECONDS_ALONE = 0.1
"""A job that is done sooner starts no workers."""
SECONDS_TO_START = 0.4
"""About how long a worker takes over its imports."""
TASKS_AHEAD = 4
TASKS_SEEN = 16
"""A job with fewer tasks left starts workers only if those tasks are slow."""
MOST_WORKERS = 60 if sys.platform == "win32" else 1024  # Windows cannot wait for more at once.
# The other cores have workers of their own. Python would look for modules among the user's files first.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}

_function: Callable[..., Any]  # Set in each worker, so that the model is sent only once.


def map_on_cores(
    function: Callable[..., Result], tasks: Iterable[Task], cores: int | None = None
) -> Generator[Result, None, None]:
    """Like `itertools.starmap`, where a task is one argument and then any file, as bytes.

    `function` is sent once, and so is a file that several tasks in a row have.
    """
    tasks = iter(tasks)
    cores = min(thread_count(cores, MOST_WORKERS), MOST_WORKERS)
    ahead = deque(itertools.islice(tasks, 1))
    # The first task also compiles the kernels, which the workers then find ready. Its time says little.
    start, preparing = time.perf_counter(), SECONDS_TO_START
    while ahead:
        began = time.perf_counter()
        result = function(*ahead.popleft())
        seconds, preparing = max(time.perf_counter() - began - preparing, 0), 0
        yield result
        late = cores > 1 and time.perf_counter() - start > SECONDS_ALONE
        ahead += itertools.islice(tasks, (max(TASKS_SEEN, cores) if late else 1) - len(ahead))
        worthwhile = len(ahead) >= TASKS_SEEN or seconds * len(ahead) >= 1.25 * SECONDS_TO_START
        if late and len(ahead) > 1 and worthwhile and _may_start_processes():
            break
    else:
        return
    others = min(len(ahead), cores) - 1
    try:
        # Quick tasks are done here until the workers are ready. Slow ones are worth the wait.
        with _pool(function, others, 2 * others if seconds < SECONDS_TO_START else 1) as (pool, busy):
            futures = _shared_out(function, itertools.chain(ahead, tasks), pool, others, busy)
            yield from prefetch(futures, lambda: TASKS_AHEAD * (others + 1))
    except BrokenExecutor as error:
        raise DigitryError("a worker process died, perhaps out of memory; try fewer --threads") from error


def _may_start_processes() -> bool:
    """A worker of multiprocessing's pool may not."""
    import multiprocessing  # Late, as below: a job on one picture would pay for it.

    return not multiprocessing.current_process().daemon


def _shared_out(
    function: Callable[..., Result], tasks: Iterator[Task], pool: Executor, size: int, busy: list[Future[Any]]
) -> Iterator[Future[Result]]:
    """Each of the pool's workers has a task and the next in hand. When all have, a task is done here."""
    parcel = lru_cache(maxsize=1)(_Parcel)
    for task, following in itertools.pairwise(itertools.chain(tasks, [None])):
        assert task is not None
        busy[:] = [future for future in busy if not future.done()]
        if len(busy) < size * (2 if following else 1):
            busy.append(future := pool.submit(_work, task[0], *map(parcel, task[1:])))
        else:
            future = Future()
            future.set_result(function(*task))
        yield future


@contextmanager
def _pool(
    function: Callable[..., Any], size: int, empty: int
) -> Iterator[tuple[Executor, list[Future[Any]]]]:
    """The workers and the tasks in their hands: at first `empty` ones, which end when they are ready."""
    from joblib.externals import loky
    from threadpoolctl import threadpool_limits

    parcel = _Parcel(bytes(loky.backend.reduction.dumps(function)))
    pool = loky.ProcessPoolExecutor(size, initializer=_start_worker, initargs=(parcel,), env=ENVIRONMENT)
    usual, busy = cv2.getNumThreads(), list[Future[Any]]()
    cv2.setNumThreads(1)
    try:
        with deaf_to_interrupts():
            busy += (pool.submit(int) for _ in range(empty))
        with threadpool_limits(1):
            yield pool, busy
    finally:
        while not all(future.running() or future.done() for future in busy):
            time.sleep(0.001)  # loky prints a traceback if it is stopped before it has passed these on.
        pool.shutdown(kill_workers=True)
        cv2.setNumThreads(usual)


class _Parcel:
    """Bytes that reach the workers through a private file, so each reads them once, and none is waited for.

    loky removes the file when the last task has let go of it, or when this process is killed.
    """

    def __init__(self, content: bytes) -> None:
        from joblib.externals.loky.backend import resource_tracker

        with naming_failures(Path(tempfile.gettempdir())):
            handle, self._path = tempfile.mkstemp(prefix="digitry-")
            resource_tracker.register(self._path, "file")
            weakref.finalize(self, resource_tracker.maybe_unlink, self._path, "file")
            with os.fdopen(handle, "wb") as file:
                file.write(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unwrap, (self._path,)


@lru_cache(maxsize=1)
def _unwrap(path: str) -> bytes:
    return Path(path).read_bytes()


def _start_worker(function: bytes) -> None:
    global _function
    prepare_worker()
    _function = pickle.loads(function)
    gc.freeze()  # The libraries' many objects live to the end, and need no sifting.


def _work(*task: Any) -> Any:
    return _function(*task)


@contextmanager
def deaf_to_interrupts() -> Iterator[None]:
    """Processes that start meanwhile ignore Ctrl-C from the first. It is their parent's to deal with."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def prepare_worker() -> None:
    """Make this process a helper of its parent: on one core, deaf to Ctrl-C, and ending when it does."""
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed parent cannot stop its workers, which would hold its pipes open for ever.

    On Windows an orphan keeps its parent's number, and elsewhere loky's workers have no sentinel.
    """
    import multiprocessing.connection

    parent: Any = multiprocessing.parent_process()
    sentinels = [] if parent.sentinel is None else [parent.sentinel]
    while os.getppid() == parent.pid and not multiprocessing.connection.wait(sentinels, 0.5):
        pass
    os._exit(1)
