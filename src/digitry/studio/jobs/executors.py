"""Where the work is done. Each kind has its own executor, so reading never waits behind a slower job."""

import asyncio
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from digitry.batch.workers import ENVIRONMENT, deaf_to_interrupts, prepare_worker
from digitry.studio import limits
from digitry.studio.jobs.trainee import lower_priority
from digitry.studio.refusals import Refusal

Result = TypeVar("Result")
IDLE_SECONDS = 900


class BoundedExecutor:
    """Workers that start with the first job, and the most jobs that they may have in hand."""

    def __init__(self, start: Callable[[], Executor], most: int) -> None:
        self._start, self._most, self._jobs = start, most, 0
        self._executor: Executor | None = None

    @property
    def idle(self) -> bool:
        return not self._jobs

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        with nullcontext() if self._executor else deaf_to_interrupts():
            self._executor = self._executor or self._start()
            return self._executor.submit(function, *arguments)

    async def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._jobs >= self._most:
            raise Refusal(429, f"{self._most} jobs of this kind are waiting already; try again in a moment")
        self._jobs += 1
        try:
            return await asyncio.wrap_future(self.submit(function, *arguments))
        except BrokenExecutor:
            self._executor = None
            raise Refusal(503, "a worker process died, perhaps out of memory; try again") from None
        finally:
            self._jobs -= 1

    async def call(self, name: str, *arguments: Any) -> Any:
        """Run `module.function` of this package, so that the server need not import what only it needs."""
        return await self.run(_call, name, *arguments)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown()


def one_thread() -> BoundedExecutor:
    return BoundedExecutor(partial(ThreadPoolExecutor, 1), limits.WAITING_JOBS)


def one_slow_process() -> BoundedExecutor:
    """A process of low priority, which ends when it is long unused."""
    return BoundedExecutor(partial(_processes, 1, lower_priority, IDLE_SECONDS), limits.WAITING_JOBS)


def processes(count: int, prepare: Callable[[], None]) -> BoundedExecutor:
    return BoundedExecutor(partial(_processes, count, prepare, None), limits.REQUESTS_AT_ONCE)


def _processes(count: int, prepare: Callable[[], None], idle: float | None) -> Executor:
    from joblib.externals import loky

    return loky.ProcessPoolExecutor(
        count, timeout=idle, initializer=_begin, initargs=(prepare,), env=ENVIRONMENT
    )


def _begin(prepare: Callable[[], None]) -> None:
    prepare_worker()
    prepare()


def _call(name: str, *arguments: Any) -> Any:
    module, function = name.rsplit(".", 1)
    return getattr(import_module(f"digitry.studio.{module}"), function)(*arguments)
