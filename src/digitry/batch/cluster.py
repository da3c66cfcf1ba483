"""Mapping a function over a stream of tasks on a Dask cluster, in order, with few tasks in flight.

Tasks travel as pickled bytes, so the scheduler needs no digitry, and Dask does not search them for its keys.
Nothing is scattered: the scheduler keeps what it was given, and can hand it out again when a worker dies.
"""

import logging
import operator
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cv2

import digitry
from digitry.errors import DigitryError, missing_extra
from digitry.prefetch import prefetch

log = logging.getLogger(__name__)

TASKS_AHEAD = 3
SECONDS_TO_CONNECT = 10
SECONDS_BETWEEN_COUNTS = 2
"""Workers come and go, so their threads are counted again this often."""


def map_on_cluster(
    function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], address: str
) -> Generator[Any, None, None]:
    """Like `itertools.starmap`, where a task is one argument and then any number of files, as bytes.

    `function` is sent once, and so is a file that several tasks in a row have.
    """
    with _connected(address) as client:
        import cloudpickle  # It comes with Dask.

        remote = _send(client, pickle.loads, cloudpickle.dumps(_Remote(function, digitry.__version__)))
        threads, counted = _count_threads(client), time.monotonic()
        if not threads:
            log.info(f"{address}: has no workers yet; waiting for one")

        def depth() -> int:
            nonlocal threads, counted
            if time.monotonic() - counted > SECONDS_BETWEEN_COUNTS:
                threads, counted = _count_threads(client), time.monotonic()
            return TASKS_AHEAD * threads

        def futures() -> Iterator[Any]:
            sent: dict[bytes, Any] = {}
            for task, *files in tasks:
                sent = {file: sent.get(file) or _send(client, bytes, file) for file in files}
                yield _send(client, operator.call, remote, pickle.dumps(task), *map(sent.get, files))

        yield from prefetch(futures(), depth)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("--scheduler", "cluster", "dask[distributed]") from error
    if not address.strip():
        raise DigitryError("--scheduler: the address is empty")
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise DigitryError(
            f"{address}: no Dask scheduler answers there ({error}); give the address that"
            " `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        ) from error
    with _quiet("distributed.client"), _quiet("distributed.batched"), client:
        try:
            yield client
        except distributed.KilledWorker as error:
            raise DigitryError(
                f"{address}: one task has killed several workers; give them more memory"
            ) from error
        except ImportError as error:
            raise DigitryError(f"{address}: install digitry on every worker ({error})") from error
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise DigitryError(
                f"{address}: lost the scheduler; with --output, repeating the run goes on from here"
            ) from error


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Dask logs a traceback of its own for the failures that are errors here."""
    logger = logging.getLogger(name)
    usual, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = usual


def _send(client: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(function, *arguments, pure=False)


def _count_threads(client: Any) -> int:
    return sum(client.nthreads().values())


@dataclass(frozen=True)
class _Remote:
    """The function as workers hold it."""

    function: Callable[..., Any]
    version: str

    def __call__(self, task: bytes, *files: bytes) -> Any:
        if (found := digitry.__version__) != self.version:
            raise DigitryError(f"a worker has digitry {found}; install {self.version} on every one")
        cv2.setNumThreads(1)
        return self.function(pickle.loads(task), *files)
