"""Where the work is done. Each kind has its own lane, so that reading never waits behind a slower job."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from digitry.batch.workers import prepare_worker
from digitry.studio import limits
from digitry.studio.refusals import Refusal

Result = TypeVar("Result")
NICENESS = 10
IDLE_SECONDS = 900


class Lane:
    def __init__(self, start: Callable[[], Executor], most: int = limits.WAITING_JOBS) -> None:
        self._start, self._most, self._jobs = start, most, 0
        self._executor: Executor | None = None

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._jobs >= self._most:
            raise Refusal(429, f"{self._most} jobs of this kind are waiting already; try again in a moment")
        executor = self._executor = self._executor or self._start()
        self._jobs += 1
        try:
            return await asyncio.wrap_future(executor.submit(function, *arguments))
        except BrokenExecutor:
            self._executor = None
            raise Refusal(503, "a worker process died, perhaps out of memory; try again") from None
        finally:
            self._jobs -= 1

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown()


def threads(count: int, most: int = limits.WAITING_JOBS) -> Lane:
    return Lane(partial(ThreadPoolExecutor, count), most)


class ProcessLane(Lane):
    """A process of low priority, for work in plain Python that would keep the readers from the GIL.

    Functions go by name, so that the server does not import what only they need.
    """

    def __init__(self) -> None:
        super().__init__(_start_process)

    async def call(self, name: str, *arguments: Any) -> Any:
        """Run `module.function` of this package."""
        return await self.run(_call, name, *arguments)


def lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)


def _start_process() -> Executor:
    from joblib.externals import loky

    environment = {"OPENBLAS_NUM_THREADS": "1"}
    return loky.ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_prepare, env=environment)


def _prepare() -> None:
    prepare_worker()
    lower_priority()


def _call(name: str, *arguments: Any) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"digitry.studio.{module}"), function)(*arguments)
