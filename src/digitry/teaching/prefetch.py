"""Drawing samples on one core while the others learn."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from digitry.engine import thread_count

Drawn = TypeVar("Drawn")


def learning_threads(threads: int | None) -> int:
    """Those asked for, or else all the cores but the one that draws."""
    return threads or max(thread_count(None, 64) - 1, 1)


def drawn_ahead(items: Iterator[Drawn], count: int, threads: int | None) -> Generator[Drawn, None, None]:
    """The same items, of which another thread keeps `count` ready, unless only one core is to be used."""
    if thread_count(threads, 2) == 1:
        yield from items
        return
    pool = ThreadPoolExecutor(1, "digitry-samples")
    try:
        coming = deque(pool.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
