"""Formulas on each number of a batch, sums over a batch, and random masks."""

import zlib
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import numpy as np

from digitry.engine.backend.copies import add, column_sums
from digitry.engine.backend.kernels import Deferred, Floats, Longs, compiler, inlined, kernel
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, store
from digitry.engine.backend.tensor import Fill, Finish, Piecewise, Row, Tensor, fusible

Operand = Tensor | Row | Array | float
_ROWS = Row, np.ndarray
_kernels: dict[tuple[CodeType, str, str], kernel] = {}


def _kernel(formula: Callable[..., Any], pattern: str) -> kernel:
    """`pattern` has a letter for each operand: b for a batch, r for a row and n for a number."""
    code = formula.__code__
    if (key := (code, formula.__module__, pattern)) not in _kernels:
        if code.co_freevars:
            raise TypeError(f"a formula is compiled once, so {code.co_freevars} must be among its operands")
        rule, fetch = inlined(formula), Deferred(lambda: compiler("instructions").fetcher(pattern))

        def _each(count: int, out: Floats, width: int, operands: Longs) -> None:
            for row in range(0, count, width):
                for c in range(0, width, LANES):
                    store(out, row + c, rule(*fetch(operands, row + c, c)), width - c)  # type: ignore[operator]

        variant = zlib.crc32(repr((code.co_code, code.co_consts, code.co_names)).encode())
        name = f" {formula.__module__}:{code.co_firstlineno} {variant} {pattern}"
        _kernels[key] = kernel(_each, name, formula)
    return _kernels[key]


def each(formula: Callable[..., Any], *operands: Operand) -> Any:
    pattern = "".join(
        ["b" if isinstance(one, Tensor) else "r" if isinstance(one, _ROWS) else "n" for one in operands]
    )
    function, batches = _kernel(formula, pattern), [one for one in operands if isinstance(one, Tensor)]
    widths = {one.width if isinstance(one, Row) else len(one) for one in operands if isinstance(one, _ROWS)}
    if (
        len(widths | {batch.shape[-1] for batch in batches}) != 1
        or len({batch.shape for batch in batches}) > 1
    ):
        raise ValueError("the operands of a formula differ in shape")

    def settled(program: Program, given: Sequence[Any]) -> list[Any]:
        return [
            one.on(program) if isinstance(one, Row) else float(one) if kind == "n" else one
            for one, kind in zip(given, pattern, strict=True)
        ]

    if not batches:
        (width,), plans = widths, (one.plan for one in operands if isinstance(one, Row) and one.plan)

        def make(program: Program) -> Array:
            given, out = tuple(settled(program, operands)), program.zeros(width)
            program.call(function, width, out, width, given)
            return out

        return Row(next(plans, None), width, make)

    # The result takes the place of an operand that no one else has asked for.
    spare = next(filter(fusible, reversed(batches)), None)
    values = [one.value if isinstance(one, Tensor) and one is not spare else one for one in operands]

    def start(program: Program) -> Fill:
        given, fill_spare = settled(program, values), spare and spare.filler(program)

        def fill(samples: slice, out: Array, finish: Finish) -> None:
            if fill_spare:
                fill_spare(samples, out)
            kinds = zip(given, pattern, strict=True)
            parts = tuple(
                [out if one is spare else one[samples] if kind == "b" else one for one, kind in kinds]
            )
            program.call(function, out.size, out, out.shape[-1] if widths else out.size, parts)
            finish.plan(program, out)

        return fill

    group, depth = (spare.group, spare.depth + 1) if spare else (None, 1)
    return Piecewise(batches[0].plan, batches[0].shape, start, group, depth)


def finished(x: Tensor, finish: Finish) -> Tensor | None:
    """x with a finish fused into the operation that makes it, if that is still possible."""
    if not fusible(x) or x.finish.also is not None:
        return None
    return x.finished(Finish(max(x.finish.floor, finish.floor), finish.also))


def sums(a: Tensor, b: Tensor) -> tuple[Row, Row]:
    plan, left, right = a.plan, a.value, b.value
    parts = [column_sums(program, left[share], right[share]) for program, share in plan.shares()]
    plan.barrier()
    totals = {}
    for program, _ in plan.shares():
        total = parts[0]
        for part in parts[1:]:
            previous, total = total, program.zeros(*part.shape)
            program.call(add, total.size, previous, part, total)
        totals[program] = total
    width = a.shape[-1]
    return Row(plan, width, lambda program: totals[program][0]), Row(
        plan, width, lambda program: totals[program][1]
    )


def assign(parameter: Array, row: Row) -> None:
    assert row.plan
    program = row.plan.programs[0]
    program.call(_kernel(lambda value: value, "r"), row.width, parameter, row.width, (row.on(program),))


@kernel
def _draw_mask(count: int, mask: Floats, rate: Floats, seed: Longs, clock: Longs, salt: int) -> None:
    """Each draw is a hash of the seed, the step and its place, so a resumed run draws the same."""
    key = ((seed[0] * 1_000_003 + seed[1] + clock[0]) * 1_000_003 + salt) * 0x2545F4914F6CDD1D
    start, word = key >> 32, np.uint32
    limit = word(rate[0] * 2.0**32)
    for i in range(count):
        bits = word(word(start + i) * word(0x9E3779B1))
        bits = word(word(bits ^ (bits >> word(16))) * word(0x7FEB352D))
        bits = word(word(bits ^ (bits >> word(15))) * word(0x846CA68B))
        mask[i] = np.float32(1) if bits >= limit else np.float32(0)


def random_mask(plan: Plan, shape: tuple[int, ...], rate: float) -> Tensor:
    mask = plan.batch(*shape)
    for program, share in plan.shares():
        part = mask[share]
        program.call(_draw_mask, part.size, part, rate, plan.seed, program.clock, next(plan.salts))
    return Tensor.of(plan, mask)
