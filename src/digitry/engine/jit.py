"""Compiling functions on arrays, cached in the user's cache folder so that a read-only install works."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from digitry.engine.backend.kernels import cache_folder

_config_lock = threading.RLock()


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorator: compile on the first call, and run without the GIL. Takes the options of `numba.njit`.

    Where nothing is writable, the machine code is kept in memory.
    """
    if function is None:
        return lambda function: jit(function, **options)
    options |= {"nogil": True, "error_model": "numpy"}
    with _config_lock:
        # Numba takes the folder from its global settings, when a function is decorated.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())  # type: ignore[attr-defined]
        try:
            with suppress(RuntimeError, OSError):
                return numba.njit(cache=True, **options)(function)
            return numba.njit(**options)(function)
        finally:
            numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
