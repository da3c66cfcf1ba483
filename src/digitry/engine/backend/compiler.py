"""From a kernel's Python to an LLVM module that needs nothing of Numba's to run."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core.registry import cpu_target


def type_of(function: Any) -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)


def _types(annotated: Any) -> list[Any]:
    """Of the parameters of a function, or of the fields of a named tuple."""
    return [_type(kind) for name, kind in annotated.__annotations__.items() if name != "return"]


def _type(annotation: Any) -> Any:
    if annotation is int:
        return types.int64
    (target,) = annotation.__metadata__
    named = isinstance(target, str)
    return types.CPointer(getattr(types, target) if named else types.NamedTuple(_types(target), target))


def compiled(function: Callable[..., None], name: str) -> Any:
    """A module that exports `function` as `name`, and nothing else."""
    options: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(types.void(*_types(function)), **options)(function)
    ((signature, result),) = dispatcher.overloads.items()
    module = binding.parse_assembly(dispatcher.inspect_llvm(signature))
    for value in (*module.functions, *module.global_variables):
        if value.name == result.fndesc.mangled_name:
            value.name = name
        elif not value.is_declaration:
            value.linkage = "internal"
    return module
