"""Running a job over any number of pictures: on every core, in flat memory, in input order."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from digitry.batch.inputs import Input
from digitry.batch.workers import map_in_order
from digitry.errors import DigitryError
from digitry.imaging.grey import Grey
from digitry.imaging.load import load_image

Job = Callable[[list[Grey]], Sequence[Any]]
"""Gives a result for each picture, on one thread. It must pickle, to reach other processes."""

# A chunk is one task. It ends at this many files or bytes, so that large photos go one at a time.
CHUNK_FILES = 64
CHUNK_BYTES = 1 << 20
# Small files can hold large pictures, so a task runs the job whenever it has decoded this many pixels.
HELD_PIXELS = 4_000_000


@dataclass(frozen=True)
class Outcome:
    """What became of one picture: the job's result, or else an error that names the file."""

    file: str
    result: Any = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"file": self.file, **({"error": self.error} if self.error else self.result.to_dict())}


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
        size += _size(item.source)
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
            held[index] = load_image(item.source, item.file)
            pixels += held[index].size
        except DigitryError as error:
            outcomes[index] = Outcome(item.file, error=str(error))
        if held and (pixels >= HELD_PIXELS or index == len(chunk) - 1):
            files = [chunk[place].file for place in held]
            outcomes.update(zip(held, _run_job(job, files, list(held.values())), strict=True))
            held, pixels = {}, 0
    return [outcomes[index] for index in range(len(chunk))]


def _run_job(job: Job, files: list[str], pictures: list[Grey]) -> list[Outcome]:
    try:
        return [Outcome(file, result) for file, result in zip(files, job(pictures), strict=True)]
    except DigitryError as error:
        if len(files) == 1:
            return [Outcome(files[0], error=f"{files[0]}: {error}")]
    # The job refused one of the pictures, and the others deserve their results.
    return [_run_job(job, [file], [picture])[0] for file, picture in zip(files, pictures, strict=True)]
