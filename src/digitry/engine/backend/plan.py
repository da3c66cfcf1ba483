"""A plan: the buffers and the programs, one a thread, that take one shape of batch through a network."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count as counter
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from digitry.engine.backend.copies import add
from digitry.engine.backend.kernels import kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import Array
from digitry.engine.backend.threads import Team, barrier

Planned = TypeVar("Planned")
Shape = tuple[int, ...]
Gradient = Callable[[Program, slice], Array]
"""Plans the gradient of some rows of a parameter, and returns the buffer that will hold it."""


@dataclass
class Tensor:
    """A batch between two layers."""

    value: Array
    gradient: Array
    """∂loss/∂value. Empty where no one needs it."""
    kept: dict[str, Any] = field(default_factory=dict)
    """What the layer that made it keeps for its backward pass."""
    disposable: bool = False
    """Whether the next layer may overwrite it, which spares the cache."""

    @property
    def shape(self) -> Shape:
        """The shape of one sample."""
        return self.value.shape[1:]

    @property
    def needs_gradient(self) -> bool:
        return self.gradient.size > 0


class Prepared:
    """What is made from a network's weights alone: planned and worked out once, for all its plans."""

    def __init__(self) -> None:
        self._made: dict[Hashable, tuple[Program, Any]] = {}

    def get(self, key: Hashable, make: Callable[[Program], Any]) -> Any:
        if key not in self._made:
            made = make(program := Program())
            program.run(1)
            self._made.setdefault(key, (program, made))
        return self._made[key][1]

    def renew(self) -> None:
        """Unless the weights have changed, this writes only what is there, so other threads may go on."""
        for program, _ in list(self._made.values()):
            program.run(1)


class Plan:
    """Each thread takes its share of the samples forward and back, and then its share of the weights."""

    def __init__(
        self,
        count: int,
        threads: int = 1,
        *,
        training: bool = False,
        fuse: bool = True,
        prepared: Prepared | None = None,
    ) -> None:
        self.count, self.training, self.fuse, self.prepared = count, training, fuse, prepared
        team = Team(threads)
        self.programs, self.run = team.programs, team.run
        busy = min(threads, count)
        edges = [-(-count * thread // busy) for thread in range(busy + 1)]
        self._shares = [slice(*pair) for pair in pairwise(edges)]
        self.seed = self.zeros(2, dtype=np.int64)
        """The seed of the run and the number of the step that it starts with."""
        self.salts = counter()
        """Numbers that keep the random draws of a step apart."""
        self.gradients: dict[int, Gradient] = {}
        """By the `id` of their parameters."""
        self._owners: dict[int, list[tuple[Program, slice]]] = {}

    def shares(self) -> Iterator[tuple[Program, slice]]:
        """Each thread that has samples, with those samples."""
        return zip(self.programs, self._shares, strict=False)

    def zeros(self, *shape: int, dtype: Any = np.float32) -> Array:
        return self.programs[0].zeros(*shape, dtype=dtype)

    def tensor(self, shape: Shape, *, gradient: bool = True) -> Tensor:
        wanted = self.training and gradient
        return Tensor(self.zeros(self.count, *shape), self.zeros(self.count if wanted else 0, *shape))

    def elementwise(self, function: kernel, batches: Sequence[Array], *settings: Any) -> None:
        """Plan `function(count of numbers, *batches, *settings)` on each thread's samples."""
        for program, share in self.shares():
            program.call(function, batches[0][share].size, *(batch[share] for batch in batches), *settings)

    def barrier(self) -> None:
        barrier([program for program, _ in self.shares()])

    def deal_out(self, weights: Array, traffic: int) -> bool:
        """Give each thread its own rows of `weights`, if that beats moving `traffic` activations."""
        threads = len(self.programs)
        if threads == 1 or len(weights) < 16 * threads or weights.size < max(threads * traffic, 16_000):
            return False
        edges = [len(weights) * thread // threads // 16 * 16 for thread in range(threads)] + [len(weights)]
        self._owners[id(weights)] = list(zip(self.programs, map(slice, edges, edges[1:]), strict=True))
        return True

    def owners(self, weights: Array) -> list[tuple[Program, slice]]:
        return self._owners.get(id(weights), [])

    def set_gradient(self, parameter: Array, gradient: Gradient) -> None:
        self.gradients[id(parameter)] = gradient

    def sum_gradients(self, parameter: Array, parts: Sequence[Array]) -> None:
        """The gradient of `parameter` is the sum of `parts`, one from each thread."""

        def gradient(program: Program, rows: slice) -> Array:
            total, *others = (part.reshape(-1, part.shape[-1])[rows] for part in parts)
            for other in others:
                program.call(add, total.size, total, other, total)
            return total

        self.set_gradient(parameter, gradient)

    @property
    def bytes(self) -> int:
        return sum(program.bytes for program in self.programs)


class Plans(Generic[Planned]):
    """The most recently used plans that fit in `budget` bytes. A plan that is taken belongs to one thread."""

    def __init__(self, budget: int) -> None:
        self._budget, self._bytes = budget, 0
        self._idle: dict[Hashable, list[tuple[Planned, int]]] = {}
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> Planned | None:
        with self._lock:
            return self._remove(key) if key in self._idle else None

    def keep(self, key: Hashable, planned: Planned, size: int) -> None:
        with self._lock:
            while self._idle and self._bytes + size > self._budget:
                self._remove(next(iter(self._idle)))
            self._idle[key] = [*self._idle.pop(key, []), (planned, size)]
            self._bytes += size

    def _remove(self, key: Hashable) -> Planned:
        planned, size = self._idle[key].pop()
        self._bytes -= size
        if not self._idle[key]:
            del self._idle[key]
        return planned
