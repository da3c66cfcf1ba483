"""The two ends of a training step: gathering its samples, and sharing out the change of the weights."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from digitry.engine.backend.copies import copy
from digitry.engine.backend.kernels import Floats, Longs, kernel
from digitry.engine.backend.model_parallel import owners
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, pointer_at, prefetch, shifted, store
from digitry.engine.backend.tensor import Gradient
from digitry.engine.backend.views import matrix

PIECE_NUMBERS = 8192
"""A parameter's gradient is made and used in pieces of about this size, while it is still in cache."""
PREFETCH_NUMBERS = 1024


@kernel
def _gather(
    count: int, rows: Floats, width: int, source: Longs, order: Longs, clock: Longs, stride: int
) -> None:
    """Copy this step's rows from the array whose address is source[0]."""
    data, mine, samples = pointer_at(source[0], rows), shifted(order, clock[0] * stride), count // width
    ahead = max(PREFETCH_NUMBERS // max(width, 16), 1)
    for n in range(samples):
        start, goal = shifted(data, mine[n] * width), shifted(rows, n * width)
        # Near the end of this step's rows, the next step's are fetched. `order` has room for one more.
        coming = n + ahead if n + ahead < samples else min(n + ahead - samples, samples - 1) + stride
        later, whole = shifted(data, mine[coming] * width), width & -LANES
        for i in range(0, whole, LANES):
            prefetch(later, i)
            store(goal, i, load(start, i), LANES)
        prefetch(later, width - 1)
        for i in range(whole, width):  # The user's array has no room for a vector to overrun it.
            goal[i] = start[i]


def gather(plan: Plan, batches: Sequence[Array], sources: Array, order: Array) -> None:
    """In each step, fill each batch with the next rows in `order`. `sources` holds their addresses."""
    for program, share in plan.shares():
        for n, batch in enumerate(batches):
            rows = batch[share].size, batch[share], batch.size // plan.count
            program.call(_gather, *rows, sources[n:], order[share], program.clock, plan.count)


@kernel
def _this_step(width: int, row: Floats, table: Floats, clock: Longs) -> None:
    for i in range(width):
        row[i] = table[clock[0] * width + i]


def as_rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


def _shared_out(
    plan: Plan, learned: dict[str, Array], wholes: set[str]
) -> Iterator[tuple[Program, str, slice]]:
    """Cut parameters into pieces. Each goes to its owner, or else to the thread with the least to do."""
    pieces, total = [], sum(value.size for value in learned.values())
    for name, value in learned.items():
        (height, width), whole = value.shape, name in wholes
        tall = max(PIECE_NUMBERS // width // 24, 2 if plan.count < 64 else 5) * 24
        # Pieces of a small network are cut finer, so that the threads can be given equal work.
        fair = total // (len(plan.programs) ** 2 * width) // 8 * 8 + 8
        tall = height if whole else min(tall, fair)
        parts: Any = [] if whole else owners(plan, value)
        for owner, rows in parts or [(None, slice(0, height))]:
            for top in range(rows.start, rows.stop, tall):
                end = min(top + tall, rows.stop)
                pieces.append(
                    (
                        (end - top) * (width + -width % LANES) * (width if whole else 1),
                        owner,
                        name,
                        slice(top, end),
                    )
                )
    loads = dict.fromkeys(plan.programs, 0)
    for work, owner, name, rows in sorted(pieces, key=lambda piece: (piece[1] is None, -piece[0])):
        program = owner or min(loads, key=loads.__getitem__)
        loads[program] += work
        yield program, name, rows


def in_pieces(
    plan: Plan,
    learned: dict[str, Array],
    wholes: set[str],
    settings: Array,
    change: Callable[[Program, str, slice, Array], None],
) -> None:
    """Once every thread is back, plan the `change` of each piece, with the step's settings."""
    plan.barrier()
    rows = {program: program.zeros(settings.shape[1]) for program in plan.programs}
    for program, row in rows.items():
        program.call(_this_step, len(row), row, settings, program.clock)
    for program, name, piece in _shared_out(plan, learned, wholes):
        change(program, name, piece, rows[program])
    plan.barrier()


def gathered(plan: Plan, gradients: dict[str, Gradient], tensors: dict[str, Array]) -> dict[str, Array]:
    """Plan each whole gradient into a buffer of its own."""
    plan.barrier()
    program, buffers = plan.programs[0], {}
    for name in filter(gradients.__contains__, tensors):
        buffers[name] = plan.zeros(*tensors[name].shape)
        copy(program, matrix(gradients[name](program, slice(None))), matrix(buffers[name]))
    return buffers
