"""Running a job over any number of pictures: on every core, in flat memory, in input order."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from digitry.batch.inputs import Input, label
from digitry.batch.workers import map_in_order
from digitry.errors import DigitryError
from digitry.imaging.grey import Grey
from digitry.imaging.load import load_image

Job = Callable[[list[Grey]], Sequence[Any]]
"""Gives a result for each picture, on one thread. It must pickle, to reach other processes."""

# A chunk is one task. It ends at this many files or bytes, so that photos and pages go a few at a time.
CHUNK_FILES = 64
CHUNK_BYTES = 1 << 18
# Small files can hold large pictures, so a task runs the job whenever it has decoded this many pixels.
HELD_PIXELS = 4_000_000


@dataclass(frozen=True)
class Outcome:
    """What became of one picture: the job's result, or else an error that names the file."""

    file: str
    result: Any = None
    error: str | None = None
    page: int | None = None

    @property
    def label(self) -> str:
        return label(self.file, self.page)

    def to_dict(self) -> dict[str, Any]:
        place = {"file": self.file} if self.page is None else {"file": self.file, "page": self.page}
        return {**place, **({"error": self.error} if self.error else self.result.to_dict())}


def stream(job: Job, inputs: Iterable[Input], threads: int | None = None) -> Generator[Outcome, None, None]:
    """Yield an outcome for each input as soon as it and all before it are ready."""
    with closing(map_in_order(partial(run_chunk, job), _chunks(inputs), threads)) as results:
        for outcomes in results:
            yield from outcomes


def _chunks(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    chunk: list[Input] = []
    size = 0
    for item in inputs:
        chunk.append(item)
        size += _size(item.source) if item.page is None else CHUNK_BYTES
        if len(chunk) == CHUNK_FILES or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _size(source: object) -> int:
    if isinstance(source, str):
        with suppress(OSError, ValueError):
            return os.stat(source).st_size  # noqa: PTH116
    return len(source) if isinstance(source, bytes) else getattr(source, "nbytes", 0)


def run_chunk(job: Job, chunk: list[Input]) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    held: dict[int, Grey] = {}
    pixels = 0
    for index, item in enumerate(chunk):
        try:
            if isinstance(item.source, DigitryError):
                raise item.source
            held[index] = load_image(item.source, item.label, item.page)
            pixels += held[index].size
        except DigitryError as error:
            outcomes[index] = Outcome(item.file, error=str(error), page=item.page)
        if held and (pixels >= HELD_PIXELS or index == len(chunk) - 1):
            items = [chunk[place] for place in held]
            outcomes.update(zip(held, _run_job(job, items, list(held.values())), strict=True))
            held, pixels = {}, 0
    return [outcomes[index] for index in range(len(chunk))]


def _run_job(job: Job, items: list[Input], pictures: list[Grey]) -> list[Outcome]:
    try:
        results = zip(items, job(pictures), strict=True)
        return [Outcome(item.file, result, page=item.page) for item, result in results]
    except DigitryError as error:
        if len(items) == 1:
            return [Outcome(items[0].file, error=f"{items[0].label}: {error}", page=items[0].page)]
    # The job refused one of the pictures, and the others deserve their results.
    return [_run_job(job, [item], [picture])[0] for item, picture in zip(items, pictures, strict=True)]
