"""What kernels are made of, as LLVM instructions: vectors and their arithmetic, pointers and atomic counts.

Only the compiler imports this. Kernels reach it through the names in `simd`.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from digitry.engine.backend.kernels import LANES

intrinsic: Any = extending.intrinsic  # whose own annotations count the typing context as an argument

I32, I64 = ir.IntType(32), ir.IntType(64)
VECTOR, MASK = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)
INTEGERS = ir.VectorType(I32, LANES)


def emit_splat(builder: Any, scalar: Any) -> Any:
    one = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, I32(0))
    return builder.shuffle_vector(one, one, INTEGERS(None))


def emit_load(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(pointer, [offset]), VECTOR.as_pointer()), align=4)


def _below(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", INTEGERS(list(range(LANES))), emit_splat(builder, builder.trunc(count, I32))
    )


def emit_store(builder: Any, pointer: Any, offset: Any, value: Any, count: Any = None) -> None:
    """Store a whole vector, or its first `count` lanes."""
    target = builder.bitcast(builder.gep(pointer, [offset]), VECTOR.as_pointer())
    if count is None:
        builder.store(value, target, align=4)
    else:
        mask = _below(builder, count)
        emit_call(builder, "masked.store", ir.VoidType(), value, target, I32(4), mask, suffix=".p0")


def emit_call(builder: Any, name: str, returns: Any, *arguments: Any, suffix: str = "") -> Any:
    return _call_named(builder, f"llvm.{name}.v{LANES}f32{suffix}", returns, *arguments)


def _call_named(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments
    )


# What kernels see: `load`, `store`, `where` and the usual operators, in which a number stands for
# a vector of that number.


class Vector(types.Type):
    """LANES floats in a register."""


class Mask(types.Type):
    """The result of comparing two vectors."""


vector, mask = Vector("vector"), Mask("mask")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(Mask)(lambda manager, kind: models.PrimitiveModel(manager, kind, MASK))


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that hands `emit` its arguments, with numbers spread to vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread = [
            emit_splat(builder, context.cast(builder, value, kind, types.float32))
            if isinstance(kind, types.Number)
            else value
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *spread)

    return generate


def _define(operation: Any, result: types.Type, emit: Callable[..., Any]) -> None:
    type_callable(operation)(lambda context: lambda left, right: result if vector in (left, right) else None)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *kinds)(_on_vectors(emit))


_define(operator.add, vector, lambda builder, p, q: builder.fadd(p, q, flags=["contract"]))
_define(operator.sub, vector, lambda builder, p, q: builder.fsub(p, q, flags=["contract"]))
_define(operator.mul, vector, lambda builder, p, q: builder.fmul(p, q, flags=["contract"]))
_define(operator.truediv, vector, lambda builder, p, q: builder.fdiv(p, q))
type_callable(operator.neg)(lambda context: lambda value: vector if value == vector else None)
lower_builtin(operator.neg, Vector)(_on_vectors(lambda builder, value: builder.fneg(value)))
_define(operator.lt, mask, lambda builder, p, q: builder.fcmp_ordered("<", p, q))
_define(operator.gt, mask, lambda builder, p, q: builder.fcmp_ordered(">", p, q))
_define(operator.eq, mask, lambda builder, p, q: builder.fcmp_ordered("==", p, q))


@intrinsic
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    """The vector that starts at `pointer[offset]`."""
    return vector(pointer, types.int64), lambda context, builder, _, given: emit_load(builder, *given)


@intrinsic
def store(typing: Any, pointer: Any, offset: Any, value: Any, count: Any) -> Any:
    """Write `value` from `pointer[offset]` on, but no more than `count` numbers."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        whole = builder.icmp_signed(">=", given[3], I64(LANES))
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                emit_store(builder, *given[:3])
            with otherwise:
                emit_store(builder, *given)

    return types.void(pointer, types.int64, vector, types.int64), generate


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    return vector(number), _on_vectors(lambda builder, value: value)


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    return vector(mask, yes, no), _on_vectors(lambda builder, *values: builder.select(*values))


@intrinsic
def bits(typing: Any, condition: Any) -> Any:
    """A comparison as an integer, with lane 0 in the lowest bit."""
    emit = _on_vectors(lambda builder, lanes: builder.zext(builder.bitcast(lanes, ir.IntType(LANES)), I64))
    return types.int64(mask), emit


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, given: builder.cttz(*given, ir.IntType(1)(1))


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, given: builder.ctpop(*given)


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return vector(vector), _on_vectors(lambda builder, value: emit_call(builder, "sqrt", VECTOR, value))


@intrinsic
def first_lanes(typing: Any, count: Any) -> Any:
    """A mask of the lanes below `count`."""
    return mask(types.int64), lambda _, builder, __, given: _below(builder, *given)


def _folded(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def fold(typing: Any, value: Any) -> Any:
        """Every lane of the result combines all the lanes."""

        def emit(builder: Any, value: Any) -> Any:
            for step in (1 << n for n in range(LANES.bit_length() - 1)):
                partners = INTEGERS([lane ^ step for lane in range(LANES)])
                value = combine(builder, value, builder.shuffle_vector(value, value, partners))
            return value

        return vector(vector), _on_vectors(emit)

    return fold


lane_sum = _folded(lambda builder, p, q: builder.fadd(p, q))
lane_max = _folded(lambda builder, p, q: builder.select(builder.fcmp_ordered(">", p, q), p, q))


@intrinsic
def first_lane(typing: Any, value: Any) -> Any:
    return types.float32(vector), lambda _, builder, __, given: builder.extract_element(*given, I32(0))


@intrinsic
def prefetch(typing: Any, pointer: Any, offset: Any) -> Any:
    """Ask for the cache line of `pointer[offset]`, and go on without waiting. No address is an error."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        line = builder.bitcast(builder.gep(given[0], [given[1]]), I32.as_pointer())
        _call_named(builder, "llvm.prefetch.p0", ir.VoidType(), line, I32(0), I32(2), I32(1))

    return types.void(pointer, types.int64), generate


@intrinsic
def magnitude(typing: Any, value: Any) -> Any:
    return vector(vector), _on_vectors(lambda builder, value: emit_call(builder, "fabs", VECTOR, value))


@intrinsic
def as_exponent(typing: Any, value: Any) -> Any:
    """Move the lowest bits of each float into its exponent field."""

    def emit(builder: Any, value: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(value, INTEGERS), INTEGERS([23] * LANES)), VECTOR)

    return vector(vector), _on_vectors(emit)


@intrinsic
def pointer_at(typing: Any, address: Any, like: Any) -> Any:
    """`address` as a pointer of the same type as `like`."""
    return like(types.int64, like), lambda _, builder, __, given: builder.inttoptr(given[0], given[1].type)


@intrinsic
def shifted(typing: Any, pointer: Any, count: Any) -> Any:
    return pointer(pointer, types.int64), lambda _, builder, __, given: builder.gep(given[0], [given[1]])


@intrinsic
def distance(typing: Any, start: Any, end: Any) -> Any:
    """How many floats lie from one pointer to another."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first, last = (builder.ptrtoint(pointer, I64) for pointer in given)
        return builder.ashr(builder.sub(last, first), I64(2))

    return types.int64(start, end), generate


def fetcher(pattern: str) -> Any:
    """An intrinsic that loads a vector from each of a list of addresses, as `pattern` says.

    A batch (b) is read at `place`, a row (r) at `channel`, and a number (n) is spread over the lanes.
    """

    @intrinsic
    def fetch(typing: Any, addresses: Any, place: Any, channel: Any) -> Any:
        result = types.UniTuple(vector, len(pattern))

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            vectors = []
            for n, kind in enumerate(pattern):
                address = builder.load(builder.gep(given[0], [I64(n)]))
                pointer = builder.inttoptr(address, VECTOR.element.as_pointer())
                if kind == "n":
                    vectors.append(emit_splat(builder, builder.load(pointer)))
                else:
                    vectors.append(emit_load(builder, pointer, given[1 if kind == "b" else 2]))
            return context.make_tuple(builder, result, vectors)

        return result(addresses, types.int64, types.int64), generate

    return fetch


@intrinsic
def call(typing: Any, row: Any) -> Any:
    """Call the kernel at row[0] with the rest of the row."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [given[0].type])
        function = builder.inttoptr(builder.load(given[0]), kind.as_pointer())
        builder.call(function, [builder.gep(given[0], [I64(1)])])

    return types.void(row), generate


@intrinsic
def count_up(typing: Any, counter: Any) -> Any:
    return types.int64(counter), lambda _, builder, __, given: builder.atomic_rmw(
        "add", *given, I64(1), "acq_rel"
    )


@intrinsic
def peek(typing: Any, counter: Any) -> Any:
    return types.int64(counter), lambda _, builder, __, given: builder.load_atomic(*given, "acquire", 8)


@intrinsic
def nap(typing: Any, lock: Any, microseconds: Any) -> Any:
    """Wait for a lock that is never released: the one sleep that every platform has without the GIL."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        _call_named(builder, "PyThread_acquire_lock_timed", I32, *given, I32(0))

    return types.void(types.int64, types.int64), generate


def mixer(mixes: NDArray[Any], square: bool, inward: bool) -> Any:
    """An intrinsic that takes a row of vectors d to mixes·d, or a square of them to mixes·d·mixesᵀ.

    The mixes become part of the code, so their zeros cost nothing and their ones only an addition.
    It works between a tile, whose pixels are at a table of offsets, and terms that are `step` apart. If not
    `inward`, it writes the tile, raised to a floor and with another tile added.
    """

    def mixed(builder: Any, vectors: Sequence[Any]) -> list[Any]:
        def times(factor: float, value: Any) -> Any:
            return builder.fmul(VECTOR([factor] * LANES), value, flags=["contract"])

        rows = [
            sorted(zip(row, vectors, strict=True), key=lambda term: term[0] != 1) for row in mixes.tolist()
        ]
        plus = partial(builder.fadd, flags=["contract"])
        return [reduce(plus, [times(*term) for term in row if term[0]]) for row in rows]

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        tile, offsets, terms, step, floor, other, others = given

        def pixel(start: Any, table: Any, n: int) -> tuple[Any, Any]:
            return start, builder.load(builder.gep(table, [I64(n)]))

        def term(n: int) -> tuple[Any, Any]:
            return terms, builder.mul(I64(n), step)

        (outputs, inputs), columns = mixes.shape, []
        for j in range(inputs):
            places = range(j, inputs * inputs, inputs) if square else [j]
            column = [emit_load(builder, *(pixel(tile, offsets, n) if inward else term(n))) for n in places]
            columns.append(mixed(builder, column) if square else column)
        floor = emit_splat(builder, floor)
        for i, row in enumerate(zip(*columns, strict=True)):
            for n, value in enumerate(mixed(builder, row), i * outputs):
                if inward:
                    emit_store(builder, *term(n), value)
                else:
                    value = builder.select(builder.fcmp_ordered("<", value, floor), floor, value)
                    value = builder.fadd(value, emit_load(builder, *pixel(other, others, n)))
                    emit_store(builder, *pixel(tile, offsets, n), value)

    @intrinsic
    def mix(
        typing: Any, tile: Any, offsets: Any, terms: Any, step: Any, floor: Any, other: Any, others: Any
    ) -> Any:
        return types.void(tile, offsets, terms, types.int64, types.float32, other, others), generate

    return mix


@intrinsic
def transpose(typing: Any, square: Any) -> Any:
    """Mirror LANES vectors that lie one after another, by dealing their halves together again and again."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        rows, half = [emit_load(builder, given[0], I64(n * LANES)) for n in range(LANES)], LANES // 2
        deals = [INTEGERS([start + n // 2 + n % 2 * LANES for n in range(LANES)]) for start in (0, half)]
        for _ in range(half.bit_length()):
            rows = [
                builder.shuffle_vector(rows[n], rows[n + half], deal) for n in range(half) for deal in deals
            ]
        for n, row in enumerate(rows):
            emit_store(builder, given[0], I64(n * LANES), row)

    return types.void(square), generate
