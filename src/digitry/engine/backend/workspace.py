"""The memory in which networks predict. All plans of all networks share it, so a plan itself is small."""

import math
import weakref
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import numpy as np

from digitry.engine.backend.simd import Array, allocate

Planned = TypeVar("Planned")

IDLE_BYTES = 48 << 20
"""The most that workspaces hold, all together, while no one predicts."""
PLAN_BYTES = 2 << 20
"""For the plans of one network in one workspace: a hundred or so."""


class Plans(Generic[Planned]):
    """The most recently used plans that fit in `budget` bytes. A plan that is taken belongs to one thread."""

    def __init__(self, budget: int) -> None:
        self._budget, self._bytes = budget, 0
        self._idle: dict[Hashable, tuple[Planned, int]] = {}

    def take(self, key: Hashable) -> Planned | None:
        planned, size = self._idle.pop(key, (None, 0))
        self._bytes -= size
        return planned

    def keep(self, key: Hashable, planned: Planned, size: int) -> None:
        while self._idle and self._bytes + size > self._budget:
            self.take(next(iter(self._idle)))
        self._idle[key] = planned, size
        self._bytes += size


class Workspace:
    """One thread's buffers. Each layer's output takes the place of one that no later layer reads."""

    def __init__(self) -> None:
        self.scratch: dict[str, Array] = {}
        self._slots: list[_Slot] = []
        self._plans: weakref.WeakKeyDictionary[Any, Plans[Any]] = weakref.WeakKeyDictionary()

    def plans(self, owner: object) -> Plans[Any]:
        return self._plans.get(owner) or self._plans.setdefault(owner, Plans(PLAN_BYTES))

    def lease(self, plan: object, *shape: int) -> Array:
        """A buffer that `plan` gets no second time while any view of it is alive."""
        size = math.prod(shape)
        free = [slot for slot in self._slots if slot.floats.size >= size and slot.is_free(plan)]
        if not free:
            self._slots.append(_Slot(1 << (size - 1).bit_length()))
            free = self._slots[-1:]
        return min(free, key=lambda slot: slot.floats.size).lease(plan, size).reshape(shape)

    @property
    def bytes(self) -> int:
        """Pages that were never touched cost nothing."""
        return 4 * sum(slot.used for slot in self._slots) + sum(part.nbytes for part in self.scratch.values())


class _Slot:
    def __init__(self, size: int) -> None:
        self.floats, self.used = allocate(size), 0
        self._lease: tuple[weakref.ref[Any], weakref.ref[Array]] | None = None

    def is_free(self, plan: object) -> bool:
        return self._lease is None or self._lease[0]() is not plan or self._lease[1]() is None

    def lease(self, plan: object, size: int) -> Array:
        root = np.frombuffer(
            self.floats.data, np.float32, size
        )  # Its views refer to it, and not to `floats`.
        self._lease, self.used = (weakref.ref(plan), weakref.ref(root)), max(self.used, size)
        return root


_idle: list[tuple[Workspace, int]] = []


@contextmanager
def workspace() -> Iterator[Workspace]:
    """The one that was used last, if no other thread has it, since that one is in cache."""
    try:
        taken, _ = _idle.pop()
    except IndexError:
        taken = Workspace()
    yield taken
    size = taken.bytes
    if size + sum(other for _, other in _idle.copy()) <= IDLE_BYTES:
        _idle.append((taken, size))
