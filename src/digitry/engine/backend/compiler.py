"""From Python to machine code. This is the one file that relies on Numba's internals.

Those are its calling convention, its typing context and the form in which it caches a function. Any minor
release may change them, so `pyproject.toml` holds Numba to one.
"""

import pickle
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import extending, types
from numba.core import caching, serialize
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from digitry.engine.backend.cache import Sources


def type_of(function: Any) -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)


def inlinable(function: Callable[..., Any]) -> Any:
    return extending.register_jitable(forceinline=True, error_model="numpy")(function)


def _dispatcher(function: Callable[..., Any], *signature: Any, **options: Any) -> Any:
    return numba.njit(*signature, nogil=True, error_model="numpy", **options)(function)


def on_arrays(function: Callable[..., Any], sources: Sources, options: dict[str, Any]) -> Any:
    """A function that compiles itself for each kind of arguments that it is given."""
    dispatcher = _dispatcher(function, **options)
    dispatcher._cache = _Overloads(f"{function.__module__}.{function.__qualname__}", sources)
    return dispatcher


class _Overloads(caching.NullCache):
    """Stands in for Numba's own cache, which trusts damaged files, and watches only a function's own file."""

    def __init__(self, name: str, sources: Sources) -> None:
        self._name, self._sources = name, sources

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        stored = self._sources.read(f"{self._name}{sig}")
        return stored and CompileResult._rebuild(target_context, *pickle.loads(stored))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses that hold in this process alone
            self._sources.write(f"{self._name}{sig}", serialize.dumps(cres._reduce()))


def _types(annotated: Any) -> list[Any]:
    """Of the parameters of a function, or of the fields of a named tuple."""
    return [_type(kind) for name, kind in annotated.__annotations__.items() if name != "return"]


def _type(annotation: Any) -> Any:
    if annotation is int:
        return types.int64
    (target,) = annotation.__metadata__
    named = isinstance(target, str)
    return types.CPointer(getattr(types, target) if named else types.NamedTuple(_types(target), target))


def on_pointers(function: Callable[..., None], name: str) -> Any:
    """An LLVM module that needs nothing of Numba's to run. It exports only `void name(int64 *arguments)`."""
    kinds = _types(function)
    dispatcher = _dispatcher(function, types.void(*kinds), no_cpython_wrapper=True, no_cfunc_wrapper=True)
    ((signature, result),) = dispatcher.overloads.items()
    module = binding.parse_assembly(dispatcher.inspect_llvm(signature))
    module.link_in(binding.parse_assembly(str(_entry(name, result.fndesc.mangled_name, kinds, module))))
    for value in (*module.functions, *module.global_variables):
        if value.name != name and not value.is_declaration:
            value.linkage = "internal"
    return module


def _entry(name: str, callee: str, kinds: list[Any], like: Any) -> ir.Module:
    module, word = ir.Module(), ir.IntType(64)
    module.triple, module.data_layout = like.triple, like.data_layout
    entry = ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer()]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    # Before its own arguments, a function of Numba's takes a place for its result and one for an exception.
    arguments = [builder.alloca(word), builder.alloca(word)]
    for place, kind in enumerate(kinds):
        value = builder.load(builder.gep(entry.args[0], [word(place)]))
        arguments.append(value if kind == types.int64 else builder.inttoptr(value, word.as_pointer()))
    signature = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
    builder.call(ir.Function(module, signature, callee), arguments)
    builder.ret_void()
    return module
