"""Matrix products, planned into a program."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from digitry.engine.backend.copies import contiguous, copy
from digitry.engine.backend.kernels import Floats, Longs, deferred, inlined, kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import (
    LANES,
    LONG_ROW,
    LOW_ROWS,
    NARROW_ROWS,
    SHORT_ROW,
    TILE_ROWS,
    TILE_WIDTH,
    Array,
    load,
    shifted,
    splat,
    store,
)
from digitry.engine.backend.sparse import Listed, Lists, list_non_zeros, mark_non_zeros, sparse_below
from digitry.engine.backend.tensor import Finish, Finishing, finish_span
from digitry.engine.backend.views import Axis, Matrix, View, Viewed, axis, matrix, repeated, zeros_like

PANEL_DEPTH = 5120 // TILE_WIDTH  # a panel of the right operand stays in the first-level cache
BLOCK_ROWS = 240  # and a block of the left operand in the second. Every tile's height must divide it.
SPARSE_DEPTH = 96
Buffer = Callable[..., Array]

wide_tile, low_tile, narrow_tile = deferred("tiles", "wide_tile", "low_tile", "narrow_tile")
long_row_tile, short_row_tile = deferred("tiles", "long_row_tile", "short_row_tile")


def _start(plus: Matrix | Array | None, out: Matrix) -> Matrix:
    """What a product's sums start from: a matrix, a row for every row, or zeros."""
    if isinstance(plus, Matrix):
        return plus
    return zeros_like(out) if plus is None else repeated(plus, out.shape[0])


def _check(left: tuple[int, int], b: Matrix, start: Matrix, out: Matrix) -> None:
    if left[1] != b.shape[0] or not (left[0], b.shape[1]) == start.shape == out.shape:
        raise ValueError(f"{left} @ {b.shape} + {start.shape} cannot make {out.shape}")
    if not (b.columns.vectors and start.columns.vectors and out.columns.vectors):
        raise ValueError("the columns of a product must be contiguous")


@inlined
def _moved(view: View, offset: int) -> View:
    return View(shifted(view.data, offset), view.rows, view.columns, view.height, view.width)


@inlined
def _strip(a: View, panel: Floats, plus: View, out: View, top: int, bottom: int, j: int) -> int:
    """Cover some rows of a product with tiles, from column j on. Returns the width of the tiles."""
    if out.width - j <= TILE_WIDTH - LANES:
        for i in range(top, bottom, NARROW_ROWS):
            narrow_tile(a, panel, plus, out, i, j)
        return LANES
    while top < bottom:
        if bottom - top <= LOW_ROWS or TILE_ROWS < bottom - top <= 2 * LOW_ROWS:
            low_tile(a, panel, plus, out, top, j)
            top += LOW_ROWS
        else:
            wide_tile(a, panel, plus, out, top, j)
            top += TILE_ROWS
    return TILE_WIDTH


@kernel
def _dense_product(
    a_at: Viewed, b_at: Viewed, plus_at: Viewed, out_at: Viewed, panel: Floats, finishing: Finishing
) -> None:
    a, b, out = a_at[0], b_at[0], out_at[0]
    panels = (a.width + PANEL_DEPTH - 1) // PANEL_DEPTH
    last_vector = (b.width - 1) & -LANES
    for top in range(0, a.height, BLOCK_ROWS):
        bottom = min(top + BLOCK_ROWS, a.height)
        for n in range(panels):
            first, end = a.width * n // panels, a.width * (n + 1) // panels
            left = View(a.data, a.rows, shifted(a.columns, first), a.height, end - first)
            plus = out if n else plus_at[0]
            j = 0
            while j < b.width:
                for k in range(end - first):
                    row = b.rows[first + k]
                    for v in range(0, TILE_WIDTH, LANES):
                        vector = load(b.data, row + b.columns[min(j + v, last_vector)])
                        store(panel, k * TILE_WIDTH + v, vector, LANES)
                j += _strip(left, panel, plus, out, top, bottom, j)
        finish_span(out.data, top * out.width, bottom * out.width, finishing[0])


@kernel
def _stacked_product(
    a_at: Viewed, b: Floats, plus_at: Viewed, out_at: Viewed, count: int, steps: Longs
) -> None:
    for n in range(count):
        a, plus, out = (
            _moved(a_at[0], n * steps[0]),
            _moved(plus_at[0], n * steps[2]),
            _moved(out_at[0], n * steps[3]),
        )
        j = 0
        while j < out.width:
            panel = shifted(b, n * steps[1] + (j & -TILE_WIDTH) * a.width + j % TILE_WIDTH)
            j += _strip(a, panel, plus, out, 0, out.height, j)


@kernel
def _sparse_product(lists_at: Listed, b_at: Viewed, plus_at: Viewed, out_at: Viewed) -> None:
    lists, b, plus, out = lists_at[0], b_at[0], plus_at[0], out_at[0]
    j = 0
    while j < out.width:
        if out.width - j > 2 * SHORT_ROW * LANES:
            for i in range(out.height):
                long_row_tile(lists, b, plus, out, i, j)
            j += LONG_ROW * LANES
        else:
            for i in range(out.height):
                short_row_tile(lists, b, plus, out, i, j)
            j += SHORT_ROW * LANES


@kernel
def _outer_product(a_at: Viewed, b_at: Viewed, out_at: Viewed) -> None:
    a, b, out = a_at[0], b_at[0], out_at[0]
    right, start = shifted(b.data, b.rows[0]), shifted(a.data, a.columns[0])
    for i in range(a.height):
        left, row = start[a.rows[i]], shifted(out.data, out.rows[i])
        for j in range(0, b.width, LANES):
            store(row, j, left * load(right, j), b.width - j)


def product(
    program: Program,
    a: Matrix,
    b: Matrix,
    out: Matrix,
    plus: Matrix | Array | None = None,
    *,
    skip_zeros: bool = False,
    finish: Finish = Finish(),  # noqa: B008 (immutable)
) -> None:
    """Plan out = a @ b + plus. With `skip_zeros`, each step looks whether `a` is sparse enough to gain.

    A `finish` needs a contiguous `out`.
    """
    start = _start(plus, out)
    _check(a.shape, b, start, out)
    if a.shape[1] == 1 and plus is None:
        if b.shape[1] == 1 and a.rows.unbroken and out.rows.unbroken:  # One long row is quicker.
            a, b, out = b.T, a.T, out.T
        if b.columns.unbroken and out.columns.unbroken:
            program.call(_outer_product, a, b, out)
            return finish.plan(program, out.data)
    (height, depth), width = a.shape, b.shape[1]
    if not (skip_zeros and width >= 64 and height * depth <= 2**20 and (a.columns.vectors or a.rows.vectors)):
        return _plan_dense(program, a, b, start, out, finish)
    # Many rows take b a block at a time, so that it stays in the first-level cache. Each block chooses anew.
    blocks = max(depth // SPARSE_DEPTH, 1) if height >= 48 else 1
    edges = [depth * block // blocks & -LANES for block in range(blocks)] + [depth]
    for first, end in pairwise(edges):
        left, right = (a.T[first:end].T, b[first:end]) if blocks > 1 else (a, b)
        _plan_either(program, left, right, out if first else start, out, finish if end == depth else Finish())


def _plan_dense(
    program: Program,
    a: Matrix,
    b: Matrix,
    start: Matrix,
    out: Matrix,
    finish: Finish,
    when: Array | None = None,
) -> None:
    panel = program.scratch("panel", PANEL_DEPTH, TILE_WIDTH)
    program.call(_dense_product, a, b, start, out, panel, finish.arguments, when=when)


def _plan_either(program: Program, a: Matrix, b: Matrix, start: Matrix, out: Matrix, finish: Finish) -> None:
    """The sparse product and the dense one, of which each step makes one. They round alike."""
    lists, (depth, width), rows = Lists.scratch(program, "rows", *a.shape), b.shape, b
    sparse, dense = program.scratch("choice", 2, 1, dtype=np.int64)
    if width % LANES and a.shape[0] >= 48:  # A vector that straddles two cache lines takes two loads.
        rows = matrix(program.scratch("aligned rows", depth, width + -width % LANES)[:, :width])
    marks, share = mark_non_zeros(program, a), sparse_below(depth, width)
    program.call(list_non_zeros, a, marks, rows.rows.offsets, lists, share, sparse, dense)
    if rows is not b:
        copy(program, b, rows, when=sparse)
    program.call(_sparse_product, lists, rows, start, out, when=sparse)
    finish.plan(program, out.data, when=sparse)
    _plan_dense(program, a, b, start, out, finish, when=dense)


class Matrices(NamedTuple):
    """Several of one shape, each `step` numbers after the one before."""

    first: Matrix
    step: int

    @classmethod
    def within(
        cls, buffer: Buffer, count: int, height: int, width: int, *, packed: bool = False
    ) -> "Matrices":
        """In a new buffer. A right operand must be `packed`, as a row of panels as wide as a tile."""
        row = -(-width // TILE_WIDTH) * TILE_WIDTH if packed else width
        step = height * row + (16 - height * row) % 32  # An odd number of lines spares the cache.
        rows = axis((height,), (4 * (TILE_WIDTH if packed else width),))
        columns = _packed_columns(height, width) if packed else axis((width,), (4,))
        return cls(Matrix(buffer(count, step), rows, columns), step)


@lru_cache(maxsize=256)
def _packed_columns(height: int, width: int) -> Axis:
    panels = axis((-(-width // TILE_WIDTH), TILE_WIDTH), (4 * height * TILE_WIDTH, 4))
    return panels.part(slice(width))._replace(vectors=True)


def stacked_product(program: Program, a: Matrices, b: Matrices, out: Matrices, plus: Matrices) -> None:
    """Plan out = a @ b + plus for each matrix in turn."""
    _check(a.first.shape, b.first, plus.first, out.first)
    steps = a.step, b.step, plus.step, out.step
    program.call(
        _stacked_product,
        a.first,
        b.first.data,
        plus.first,
        out.first,
        len(b.first.data),
        steps,
    )


def sparse_product(program: Program, a: Lists, b: Matrix, out: Matrix, plus: Matrix | None = None) -> None:
    """Plan out = a @ b + plus, for lists that an earlier call fills with offsets of b's rows."""
    start = _start(plus, out)
    _check((len(a.counts), b.shape[0]), b, start, out)
    program.call(_sparse_product, a, b, start, out)


@kernel
def _dot_products(a: Floats, b: Floats, out_at: Viewed, depth: int, spill: Floats) -> None:
    out = out_at[0]
    whole = depth & -LANES
    for j in range(out.width):
        for i in range(out.height):
            even, odd, total = splat(0), splat(0), np.float32(0)
            for k in range(0, whole, LANES):  # two sums in turn, so that neither waits for itself
                even, odd = odd, even + load(a, i * depth + k) * load(b, j * depth + k)
            store(spill, 0, even + odd, LANES)
            for k in range(LANES):
                total += spill[k]
            for k in range(whole, depth):
                total += a[i * depth + k] * b[j * depth + k]
            out.data[out.rows[i] + j] = total


def product_with_transpose(program: Program, a: Array, b: Array, out: Array) -> None:
    """Plan out = a @ b.T for contiguous a and b, moving whichever operand is the smaller."""
    (height, depth), width = matrix(a).shape, len(b)
    if b.shape != (width, depth) or matrix(out).shape != (height, width):
        raise ValueError(f"{a.shape} @ {b.shape}.T cannot make {out.shape}")
    if height < 4:
        program.call(_dot_products, a, b, matrix(out), depth, program.scratch("panel", LANES))
    elif height * (depth + width) < width * depth:
        turned = matrix(program.scratch("turned product", width, height))
        product(program, matrix(b), contiguous(program, matrix(a).T), turned)
        copy(program, turned.T, matrix(out))
    else:
        product(program, matrix(a), contiguous(program, matrix(b).T), matrix(out))
