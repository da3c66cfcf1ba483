"""An estimator's `threads`, for the arithmetic that it leaves to NumPy."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # Finding them takes milliseconds.


def blas_threads(threads: int | None) -> AbstractContextManager[object]:
    """Matrix products use that many threads within the block, or for None as many as they did."""
    return nullcontext() if threads is None else _libraries().limit(limits=threads, user_api="blas")
