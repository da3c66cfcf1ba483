"""Working ahead of a reader: results come in order, and only a few are made before they are wanted."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat, takewhile
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetch(futures: Iterable[Future[Result]], depth: Callable[[], int]) -> Generator[Result, None, None]:
    """The results of `futures`, which starts each as it is asked for it, at most `depth()` ahead.

    What is left when the reader stops is the pool's to drop: loky cannot stop once a future is cancelled.
    """
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if pending[0].done():  # Only one, or the workers would stand idle while the reader catches up.
            yield pending.popleft().result()
        while len(pending) > depth():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int, depth: int
) -> Generator[Result, None, None]:
    """Like `map`, on that many other threads, for a function that mostly runs without the GIL.

    >>> list(map_ahead(abs, [-1, 2, -3], threads=2, depth=2))
    [1, 2, 3]
    """
    pool = ThreadPoolExecutor(threads, "digitry-prefetch")
    try:
        yield from prefetch((pool.submit(function, item) for item in items), lambda: depth)
    finally:
        pool.shutdown(cancel_futures=True)


def iterate_ahead(items: Iterator[Item], depth: int) -> Iterator[Item]:
    """The same items, none of which may be None, taken from the iterator by another thread."""
    taken: Iterator[Any] = map_ahead(lambda own: next(own, None), repeat(items), 1, depth)
    return takewhile(lambda item: item is not None, taken)
