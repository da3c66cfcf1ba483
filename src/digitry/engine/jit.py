"""Compiling functions on NumPy arrays, through the engine's compiler and its cache."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from digitry.engine.backend.cache import Sources
from digitry.engine.backend.kernels import Deferred, compiler


class _Jitted(Deferred):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.found(*arguments, **named)

    def __reduce__(self) -> str:
        return str(vars(self)["__qualname__"])


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorator: compile on the first call, and run without the GIL. Takes the options of `numba.njit`."""
    if function is None:
        return partial(jit, **options)
    sources = Sources(function)
    return update_wrapper(_Jitted(lambda: compiler().on_arrays(function, sources, options)), function)
