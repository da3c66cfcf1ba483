"""A plan: the buffers and the programs, one a thread, that take one shape of batch through a network."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count as counter
from itertools import pairwise
from typing import Any

import numpy as np

from digitry.engine.backend.kernels import address_of, kernel
from digitry.engine.backend.program import Moving, Program
from digitry.engine.backend.simd import Array, allocate
from digitry.engine.backend.team import Team
from digitry.engine.backend.workspace import Workspace

Shape = tuple[int, ...]
LARGE_NUMBERS, BLOCK_NUMBERS = 1 << 16, 9 << 20
"""Large batches are cut from blocks. NumPy gives a block huge pages, which cost nothing until touched."""


class Prepared:
    """What is made from a network's weights alone: planned and worked out once, for all its plans."""

    def __init__(self) -> None:
        self._made: dict[Hashable, tuple[Team, Any]] = {}

    def get(self, key: Hashable, make: Callable[[Program], Any]) -> Any:
        if key not in self._made:
            team = Team(1)
            made = make(team.programs[0])
            team.run()
            self._made.setdefault(key, (team, made))
        return self._made[key][1]

    def renew(self) -> None:
        """Unless the weights have changed, this writes only what is there, so other threads may go on."""
        for team, _ in list(self._made.values()):
            team.run()


class Plan:
    """Each thread takes its share of the samples forward and back, and then its share of the weights.

    A plan that predicts has one thread, and borrows its buffers from a `workspace`.
    """

    def __init__(
        self,
        count: int,
        threads: int = 1,
        *,
        workspace: Workspace | None = None,
        prepared: Prepared | None = None,
        fuse: bool = True,
    ) -> None:
        self.count, self.training, self.fuse, self.prepared = count, workspace is None, fuse, prepared
        self.team, self._workspace = Team(threads, workspace.scratch if workspace else None), workspace
        self.programs, self.barrier, self.run = self.team.programs, self.team.barrier, self.team.run
        busy = min(threads, count)
        edges = [-(-count * thread // busy) for thread in range(busy + 1)]
        self._shares = [slice(*pair) for pair in pairwise(edges)]
        self.seed = self.zeros(2, dtype=np.int64)
        """The seed of the run and the number of the step that it starts with."""
        self.salts = counter()
        """Numbers that keep the random draws of a step apart."""
        self.owners: dict[int, list[tuple[Program, slice]]] = {}
        """By the address of a matrix of weights, the rows of it that each thread owns."""
        self._batches: Moving = {}
        self._rest = np.zeros(0, np.float32)

    def shares(self) -> Iterator[tuple[Program, slice]]:
        """Each thread that has samples, with those samples."""
        return zip(self.programs, self._shares, strict=False)

    def groups(self, program: Program, samples: slice, size: int | None) -> Iterator[slice]:
        """Plan the body of this loop for every `size` samples. It may index only arrays made by `batch`."""
        return program.in_parts(samples, size or samples.stop - samples.start, self._batches)

    def zeros(self, *shape: int, dtype: Any = np.float32) -> Array:
        return self.programs[0].zeros(*shape, dtype=dtype)

    def batch(self, *shape: int) -> Array:
        """A buffer with this shape for each sample."""
        shape = self.count, *shape
        buffer = self._workspace.lease(self, *shape) if self._workspace else self._cut(shape)
        start = address_of(buffer)
        self._batches[start] = start + buffer.nbytes, buffer.nbytes // self.count
        return buffer

    def _cut(self, shape: Shape) -> Array:
        size = math.prod(shape)
        if size < LARGE_NUMBERS:
            return self.zeros(*shape)
        room = size + -size % 16 + 16
        if len(self._rest) < room:
            self._rest = allocate(max(room, BLOCK_NUMBERS))
        buffer, self._rest = self._rest[:size], self._rest[room:]
        self.programs[0].bytes += buffer.nbytes
        return buffer.reshape(shape)

    def filled(self, values: Array) -> Array:
        """A `batch` that holds these values."""
        buffer = self.batch(*values.shape[1:])
        buffer[...] = values
        return buffer

    def elementwise(self, function: kernel, batches: Sequence[Array], *settings: Any) -> None:
        """Plan `function(count of numbers, *batches, *settings)` on each thread's samples."""
        for program, share in self.shares():
            program.call(function, batches[0][share].size, *(batch[share] for batch in batches), *settings)

    def each_sample(
        self, function: kernel, batches: Sequence[Array], *settings: Any, room: Sequence[tuple[int, type]]
    ) -> None:
        """Plan `function(*one sample of each batch, *settings, *buffers)`, with the sizes in `room`."""
        for program, share in self.shares():
            buffers = [program.zeros(size, dtype=dtype) for size, dtype in room]
            for sample in self.groups(program, share, 1):
                program.call(function, *(batch[sample] for batch in batches), *settings, *buffers)

    def python_on_parts(self, function: Callable[..., None], batches: Sequence[Array]) -> None:
        """Plan `function(*batches)` on each thread's samples."""
        for program, share in self.shares():
            parts = [batch[share] for batch in batches]
            self.team.call_python(program, lambda parts=parts: function(*parts))  # type: ignore[misc]

    def python_on_whole(self, function: Callable[[], None]) -> None:
        """Plan one call, which may read and write the samples of every thread."""
        self.barrier()
        self.team.call_python(self.programs[0], function)
        self.barrier()

    def footprint(self) -> int:
        return sum(program.footprint() for program in self.programs)
