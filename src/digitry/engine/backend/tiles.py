"""The register tile behind every matrix product, written as LLVM instructions.

A tile keeps rows × vectors of the result in registers while it runs along the shared dimension.
One that overhangs the result repeats the last row or vector, so there is no edge code.
Nothing here is bounds-checked: `matrices` checks shapes before it plans a product.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types

from digitry.engine.backend.instructions import (
    I32,
    I64,
    VECTOR,
    emit_call,
    emit_load,
    emit_splat,
    emit_store,
    intrinsic,
)
from digitry.engine.backend.simd import (
    LANES,
    LONG_ROW,
    LOW_ROWS,
    NARROW_ROWS,
    SHORT_ROW,
    TILE_ROWS,
    TILE_VECTORS,
    TILE_WIDTH,
)


class _View:
    """A `views.View` as LLVM values."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder = builder
        self.data, self.rows, self.columns, self.height, self.width = _fields(builder, value)

    def row(self, index: Any) -> Any:
        return self.builder.gep(self.data, [_offset(self.builder, self.rows, index)])

    def column(self, index: Any) -> Any:
        return _offset(self.builder, self.columns, index)


def _fields(builder: Any, structure: Any) -> list[Any]:
    return [builder.extract_value(structure, n) for n in range(len(structure.type))]


def _variable(builder: Any, value: Any) -> Any:
    """A place that starts as `value`. LLVM keeps it in a register."""
    with builder.goto_entry_block():
        place = builder.alloca(value.type)
    builder.store(value, place)
    return place


def _item(builder: Any, pointer: Any, index: Any) -> Any:
    return builder.load(builder.gep(pointer, [index]))


def _offset(builder: Any, table: Any, index: Any) -> Any:
    return builder.sext(_item(builder, table, index), I64)


def _span(builder: Any, start: Any, count: int, step: int, end: Any) -> list[Any]:
    """`count` positions from `start`, `step` apart, that stop at the last one before `end`."""
    last = builder.and_(builder.sub(end, I64(1)), I64(-step))
    spots = [builder.add(start, I64(n * step)) for n in range(1, count)]
    return [start, *(builder.select(builder.icmp_signed("<", spot, last), spot, last) for spot in spots)]


@contextmanager
def _rolled_loop(builder: Any, count: Any) -> Iterator[Any]:
    """A loop that LLVM must not unroll: it would spill the sums and halve the speed."""
    with builder.if_then(builder.icmp_signed(">", count, I64(0))):
        before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(I64)
        yield index
        following = builder.add(index, I64(1))
        index.add_incoming(I64(0), before)
        index.add_incoming(following, builder.block)
        module = builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        loop = ir.MDValue(module, [], name=str(len(module.metadata)))
        loop.operands = (loop, hint)
        again = builder.cbranch(builder.icmp_signed("<", following, count), body, after)
        again.set_metadata("llvm.loop", loop)
        builder.position_at_end(after)


def _emit_tile(
    builder: Any,
    plus: _View,
    out: _View,
    rows: list[Any],
    columns: list[Any],
    depth: Any,
    lefts: Callable[[Any], Iterator[Any]],
    rights: Callable[[Any], list[Any]],
) -> None:
    """out = plus + Σₖ lefts(k) ⊗ rights(k), with a number for each row and a vector for each column."""

    def cells(view: _View) -> list[tuple[Any, Any]]:
        offsets = [view.column(column) for column in columns]
        return [(start, offset) for start in map(view.row, rows) for offset in offsets]

    sums = [_variable(builder, emit_load(builder, *cell)) for cell in cells(plus)]
    with _rolled_loop(builder, depth) as k:
        vectors, pending = rights(k), iter(sums)
        for number in lefts(k):
            left = emit_splat(builder, number)
            for right, total in zip(vectors, pending, strict=False):
                builder.store(emit_call(builder, "fmuladd", VECTOR, left, right, builder.load(total)), total)

    results = [(*cell, builder.load(total)) for cell, total in zip(cells(out), sums, strict=True)]
    room = [builder.sub(out.width, column) for column in columns]
    with builder.if_else(builder.icmp_signed(">=", room[-1], I64(LANES)), likely=True) as (whole, cut):
        with whole:
            for result in results:
                emit_store(builder, *result)
        with cut:
            for result, count in zip(results, room * len(rows), strict=True):
                emit_store(builder, *result, count)


def _dense_tile(height: int, vectors: int) -> Any:
    @intrinsic
    def tile(typing: Any, a: Any, panel: Any, plus: Any, out: Any, i: Any, j: Any) -> Any:
        """out[i:, j:] = plus[i:, j:] + a[i:] @ panel, where the panel has rows of TILE_WIDTH numbers."""

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            a, plus, out = (_View(builder, given[n]) for n in (0, 2, 3))
            rows = _span(builder, given[4], height, 1, out.height)
            starts = [a.row(row) for row in rows]

            def lefts(k: Any) -> Iterator[Any]:
                column = a.column(k)
                return (_item(builder, start, column) for start in starts)

            def rights(k: Any) -> list[Any]:
                row = builder.gep(given[1], [builder.mul(k, I64(TILE_WIDTH))])
                return [emit_load(builder, row, I64(n * LANES)) for n in range(vectors)]

            columns = _span(builder, given[5], vectors, LANES, out.width)
            _emit_tile(builder, plus, out, rows, columns, a.width, lefts, rights)

        return types.void(a, panel, plus, out, types.int64, types.int64), generate

    return tile


def _sparse_tile(vectors: int) -> Any:
    @intrinsic
    def tile(typing: Any, lists: Any, b: Any, plus: Any, out: Any, i: Any, j: Any) -> Any:
        """out[i, j:] = plus[i, j:] + the rows of b[:, j:] that list i names, each times its value."""

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            values, offsets, counts, capacity = _fields(builder, given[0])
            b, plus, out = (_View(builder, given[n]) for n in (1, 2, 3))
            first = builder.mul(given[4], capacity)
            values, offsets = builder.gep(values, [first]), builder.gep(offsets, [first])
            columns = _span(builder, given[5], vectors, LANES, out.width)
            starts = [builder.gep(b.data, [b.column(column)]) for column in columns]

            def lefts(k: Any) -> Iterator[Any]:
                yield _item(builder, values, k)

            def rights(k: Any) -> list[Any]:
                row = _offset(builder, offsets, k)
                return [emit_load(builder, start, row) for start in starts]

            count = _offset(builder, counts, given[4])
            _emit_tile(builder, plus, out, [given[4]], columns, count, lefts, rights)

        return types.void(lists, b, plus, out, types.int64, types.int64), generate

    return tile


def folding_tile(operation: str, start: int, bits: int, wider: int, lanes: int) -> Any:
    """A tile of `lanes` integers, of `bits` in the table and `wider` in the result."""
    narrow, wide = (ir.VectorType(ir.IntType(size), lanes) for size in (bits, wider))

    @intrinsic
    def tile(typing: Any, table: Any, stride: Any, rows: Any, count: Any, out: Any) -> Any:
        """Join `count` rows of a table by `operation`. The stride is in bytes, and the rest are addresses."""

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
            table, stride, rows, count, out = given
            rows, total = builder.inttoptr(rows, I32.as_pointer()), _variable(builder, wide([start] * lanes))
            with _rolled_loop(builder, count) as k:
                at = builder.add(table, builder.mul(_offset(builder, rows, k), stride))
                row = builder.sext(builder.load(builder.inttoptr(at, narrow.as_pointer()), align=1), wide)
                builder.store(getattr(builder, operation)(builder.load(total), row), total)
            builder.store(builder.load(total), builder.inttoptr(out, wide.as_pointer()), align=1)

        return types.void(*[types.int64] * 5), generate

    return tile


wide_tile, narrow_tile = _dense_tile(TILE_ROWS, TILE_VECTORS), _dense_tile(NARROW_ROWS, 1)
low_tile = _dense_tile(LOW_ROWS, TILE_VECTORS)
long_row_tile, short_row_tile = _sparse_tile(LONG_ROW), _sparse_tile(SHORT_ROW)
