"""Copies and sums of matrices, planned into a program."""

from digitry.engine.backend.kernels import Floats, deferred, kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, shifted, splat, store
from digitry.engine.backend.views import Matrix, Viewed, matrix, zeros_like

(_transpose,) = deferred("instructions", "transpose")


@kernel
def _copy_vectors(source_at: Viewed, target_at: Viewed) -> None:
    source, target = source_at[0], target_at[0]
    for i in range(source.height):
        start, goal = source.rows[i], target.rows[i]
        for j in range(0, source.width, LANES):
            vector = load(source.data, start + source.columns[j])
            store(target.data, goal + target.columns[j], vector, source.width - j)


@kernel
def _copy_numbers(source_at: Viewed, target_at: Viewed) -> None:
    source, target = source_at[0], target_at[0]
    for left in range(0, source.width, 16):  # in strips, so that a transpose reuses its cache lines
        for i in range(source.height):
            start, goal = shifted(source.data, source.rows[i]), shifted(target.data, target.rows[i])
            for j in range(left, min(left + 16, source.width)):
                goal[target.columns[j]] = start[source.columns[j]]


@kernel
def _copy_turned(source_at: Viewed, target_at: Viewed, square: Floats) -> None:
    """From vectors that run down to vectors that run across."""
    source, target = source_at[0], target_at[0]
    for i in range(0, source.height, LANES):
        for j in range(0, source.width, LANES):
            for n in range(LANES):
                column = source.columns[min(j + n, source.width - 1)]
                store(square, n * LANES, load(source.data, source.rows[i] + column), LANES)
            _transpose(square)
            for n in range(min(LANES, source.height - i)):
                store(
                    target.data,
                    target.rows[i + n] + target.columns[j],
                    load(square, n * LANES),
                    source.width - j,
                )


def copy(program: Program, source: Matrix, target: Matrix, when: Array | None = None) -> None:
    if source.shape != target.shape:
        raise ValueError(f"{source.shape} cannot be copied to {target.shape}")
    if source.columns.vectors and target.columns.vectors:
        program.call(_copy_vectors, source, target, when=when)
    elif source.rows.vectors and target.columns.vectors:
        program.call(_copy_turned, source, target, program.scratch("square", LANES, LANES), when=when)
    else:
        program.call(_copy_numbers, source, target, when=when)


def contiguous(program: Program, source: Matrix) -> Matrix:
    """Plan a copy that is fit to be a right operand until the next such copy."""
    target = matrix(program.scratch("contiguous", *source.shape))
    copy(program, source, target)
    return target


def clear(program: Program, target: Matrix) -> None:
    copy(program, zeros_like(target), target)


@kernel
def add(count: int, a: Floats, b: Floats, out: Floats) -> None:
    for i in range(0, count, LANES):
        store(out, i, load(a, i) + load(b, i), count - i)


@kernel
def _column_sums(a: Floats, b: Floats, height: int, width: int, out: Floats) -> None:
    for top in range(0, height, 32):
        for j in range(0, width, LANES):
            plain, products = splat(0), splat(0)
            for i in range(top * width + j, min(top + 32, height) * width, width):
                value = load(a, i)
                plain, products = plain + value, products + value * load(b, i)
            if top:
                plain, products = plain + load(out, j), products + load(out, width + j)
            store(out, j, plain, width - j)
            store(out, width + j, products, width - j)


def column_sums(program: Program, a: Array, b: Array | None = None) -> Array:
    """Plan two rows of sums over all but the last axis: of a, and of a·b (or a·a)."""
    width = a.shape[-1]
    sums = program.zeros(2, width)
    program.call(_column_sums, a, a if b is None else b, a.size // width, width, sums)
    return sums
