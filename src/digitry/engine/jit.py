"""Compiling with Numba, cached in the user's cache folder so that a read-only install works."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from platformdirs import user_cache_path

_config_lock = threading.RLock()


def cached(decorator: Callable[..., Any], function: Callable[..., Any], key: str = "", **options: Any) -> Any:
    """Apply a Numba `decorator`, keeping the machine code under `key`, or in memory if nothing is writable.

    Numba notices a change to the function's own file only, so `key` must stand for all else that matters.
    """
    folder = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("digitry") / "kernels"
    with _config_lock:
        # Numba takes the folder from its global settings, when a function is decorated.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, f"{folder}/{key}"  # type: ignore[attr-defined]
        try:
            with suppress(RuntimeError, OSError):
                return decorator(cache=True, error_model="numpy", **options)(function)
            return decorator(error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorator: compile on the first call, and run without the GIL. Takes the options of `numba.njit`."""
    if function is None:
        return lambda function: jit(function, **options)
    return cached(numba.njit, function, nogil=True, **options)
