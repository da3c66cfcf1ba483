"""What `ops` work on: batches, rows and gradients that stand for numbers yet to be computed.

A tensor's calls are planned only when its value is asked for. Until then, the next operation can fuse with
it: finish its numbers while they are in cache, overwrite them, or never store them at all.
"""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeGuard

from digitry.engine.backend.copies import add
from digitry.engine.backend.kernels import Floats, inlined, kernel
from digitry.engine.backend.plan import Plan, Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, store, where

Gradient = Callable[[Program, slice], Array]
"""Plans the gradient of some rows of a parameter, and returns the buffer that will hold it."""


class Tensor:
    """A batch between two layers. `shape` is that of one sample."""

    group: int | None = None
    """How many samples it is best computed for at a time."""
    depth = 0
    """How many operations are fused in it."""

    def __init__(self, plan: Plan, shape: Shape, compute: Callable[[], Array] | None) -> None:
        self.plan, self.shape, self._compute = plan, shape, compute
        self._value: Array | None = None

    @staticmethod
    def of(plan: Plan, value: Array) -> "Tensor":
        tensor = Tensor(plan, value.shape[1:], None)
        tensor._value = value
        return tensor

    @property
    def pending(self) -> bool:
        return self._value is None

    @property
    def value(self) -> Array:
        if self._value is None:
            self._value = self._planned()
            self._forget()
        return self._value

    def _planned(self) -> Array:
        assert self._compute
        return self._compute()

    def reader(self, program: Program) -> Callable[[slice], Array]:
        """Gives some samples' values, which last until it is next called."""
        return self.value.__getitem__

    def _forget(self) -> None:
        """Let go of the operands, so that a workspace can use their buffers again."""
        self._compute = None


class Finish(NamedTuple):
    """The last touches to an operation's result: y = max(y, floor) + also."""

    floor: float = -math.inf
    also: Array | None = None

    def of(self, samples: slice) -> "Finish":
        return self if self.also is None else Finish(self.floor, self.also[samples])

    @property
    def arguments(self) -> tuple[int, float, Array | int]:
        """As `Finishing`."""
        needed = self.also is not None or self.floor > -math.inf
        return int(needed) + (self.also is not None), self.floor, 0 if self.also is None else self.also

    def plan(self, program: Program, out: Array, when: Array | None = None) -> None:
        if self.arguments[0]:
            program.call(_finish, out.size, out, self.arguments, when=when)


class _Finishing(NamedTuple):
    touches: int
    floor: Floats
    also: Floats


Finishing = Annotated[Any, _Finishing]


@inlined
def finish_span(y: Floats, start: int, end: int, finishing: _Finishing) -> None:
    floor = finishing.floor[0]
    for i in range(start, end if finishing.touches else start, LANES):
        value = load(y, i)
        value = where(value < floor, floor, value)
        store(y, i, value + load(finishing.also, i) if finishing.touches == 2 else value, end - i)


@kernel
def _finish(count: int, y: Floats, finishing: Finishing) -> None:
    finish_span(y, 0, count, finishing[0])


Fill = Callable[[slice, Array, Finish], None]
"""Plans some samples' values into a contiguous buffer."""


class Piecewise(Tensor):
    """A tensor whose samples can be computed apart. `start` plans what they have in common on a thread."""

    def __init__(
        self,
        plan: Plan,
        shape: Shape,
        start: Callable[[Program], Fill],
        group: int | None = None,
        depth: int = 1,
        finish: Finish = Finish(),  # noqa: B008 (immutable)
    ) -> None:
        super().__init__(plan, shape, None)
        self._start: Any = start
        self.group, self.depth, self.finish = group, depth, finish

    def finished(self, finish: Finish) -> "Piecewise":
        return Piecewise(self.plan, self.shape, self._start, self.group, self.depth, finish)

    def filler(self, program: Program) -> Callable[[slice, Array], None]:
        fill, finish = self._start(program), self.finish
        return lambda samples, out: fill(samples, out, finish.of(samples))

    def _planned(self) -> Array:
        out = self.plan.batch(*self.shape)
        for program, share in self.plan.shares():
            fill = self.filler(program)
            for samples in self.plan.groups(program, share, self.group):
                fill(samples, out[samples])
        return out

    def reader(self, program: Program) -> Callable[[slice], Array]:
        if not self.pending:
            return super().reader(program)
        fill = self.filler(program)

        def read(samples: slice) -> Array:
            out = program.scratch(f"fused {self.depth}", samples.stop - samples.start, *self.shape)
            fill(samples, out)
            return out

        return read

    def _forget(self) -> None:
        self._start, self.finish, self.group = None, Finish(), None


def fusible(x: Tensor) -> TypeGuard[Piecewise]:
    """Whether the next operation can still fuse with x. A limit keeps long chains from deep recursion."""
    return isinstance(x, Piecewise) and x.pending and x.depth < 8


class Row:
    """A number for each channel, the same for every sample. Each thread works out a copy of its own."""

    def __init__(self, plan: Plan | None, width: int, make: Callable[[Program], Array]) -> None:
        self.plan, self.width, self._make = plan, width, make
        self._copies: dict[Program, Array] = {}

    def on(self, program: Program) -> Array:
        if program not in self._copies:
            self._copies[program] = self._make(program)
        return self._copies[program]


def summed(parts: Sequence[Array]) -> Gradient:
    """The gradient that is the sum of `parts`, one from each thread."""

    def gradient(program: Program, rows: slice) -> Array:
        total, *others = (part.reshape(-1, part.shape[-1])[rows] for part in parts)
        for other in others:
            program.call(add, total.size, total, other, total)
        return total

    return gradient


def as_gradient(found: Gradient | Row) -> Gradient:
    if not isinstance(found, Row):
        return found
    assert found.plan
    return summed([found.on(found.plan.programs[0])])
