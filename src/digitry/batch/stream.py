"""Running a job over any number of pictures: on every core or a cluster, in flat memory, in input order."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from digitry.batch.inputs import Input, content_of, label
from digitry.batch.workers import Result, map_on_cores
from digitry.errors import DigitryError
from digitry.imaging.load import load_image

Job = Callable[[list[Any]], Sequence[Any]]
"""Gives a result for each picture, on one thread. It must pickle, to reach other processes."""

Load = Callable[[Any, str, int | None], Any]
"""Makes what a job takes of a source, its name and a page. That has a `size`, in pixels."""

# A chunk is one task. It ends at this many files or bytes, so that photos and pages go a few at a time.
CHUNK_FILES = 128
CHUNK_BYTES = 1 << 19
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


def stream(
    job: Job, inputs: Iterable[Input], threads: int | None = None, *, scheduler: str | None = None
) -> Generator[Outcome, None, None]:
    """Yield an outcome for each input as soon as it and all before it are ready.

    The work is done on `threads` cores, by default all, or on the Dask cluster at the address `scheduler`.
    """
    with closing(map_chunks(partial(run_chunk, job), inputs, threads, scheduler)) as results:
        for outcomes in results:
            yield from outcomes


def map_chunks(
    function: Callable[[list[Input]], Result],
    inputs: Iterable[Input],
    threads: int | None,
    scheduler: str | None,
) -> Generator[Result, None, None]:
    """Apply `function` to each chunk of the inputs, here or on a cluster."""
    work = partial(_with_book, function)
    if scheduler is None:
        return map_on_cores(work, _books_apart(_chunks(inputs)), threads)
    if threads is not None:
        raise DigitryError("choose one of --threads and --scheduler; a cluster uses all of its workers")
    from digitry.batch.cluster import map_on_cluster

    return map_on_cluster(work, _books_apart(_chunks_of_bytes(inputs)), scheduler)


def _chunks(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    """The first chunks are small, so that results begin at once and a few slow pictures use every core."""
    chunk: list[Input] = []
    size = 0
    for count, item in enumerate(inputs):
        chunk.append(item)
        size += _size(item.source) if item.page is None else CHUNK_BYTES
        if len(chunk) >= min(count / 4, CHUNK_FILES) or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _chunks_of_bytes(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    """Chunks that hold their files' bytes, since a cluster need not share this disk or this folder."""
    content = lru_cache(maxsize=1)(content_of)
    for chunk in _chunks(inputs):
        yield [
            replace(item, source=content(os.fspath(item.source), item.file))
            if isinstance(item.source, str | os.PathLike)
            else item
            for item in chunk
        ]


def _books_apart(chunks: Iterable[list[Input]]) -> Iterator[tuple[Any, ...]]:
    """A page always ends its chunk. Its file's bytes go beside that, so that all its pages share one copy."""
    for *others, last in chunks:
        book = last.source if last.page is not None and isinstance(last.source, bytes) else None
        yield ([*others, last],) if book is None else ([*others, replace(last, source=b"")], book)


def _with_book(
    function: Callable[[list[Input]], Result], chunk: list[Input], book: bytes | None = None
) -> Result:
    return function(chunk if book is None else [*chunk[:-1], replace(chunk[-1], source=book)])


def _size(source: object) -> int:
    if isinstance(source, str):
        with suppress(OSError, ValueError):
            return os.stat(source).st_size  # noqa: PTH116
    return len(source) if isinstance(source, bytes) else getattr(source, "nbytes", 0)


def run_chunk(job: Job, chunk: list[Input], load: Load = load_image) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    held: dict[int, Any] = {}
    pixels = 0
    for index, item in enumerate(chunk):
        try:
            if isinstance(item.source, DigitryError):
                raise item.source
            held[index] = load(item.source, item.label, item.page)
            pixels += held[index].size
        except DigitryError as error:
            outcomes[index] = Outcome(item.file, error=str(error), page=item.page)
        if held and (pixels >= HELD_PIXELS or index == len(chunk) - 1):
            items = [chunk[place] for place in held]
            outcomes.update(zip(held, _run_job(job, items, list(held.values())), strict=True))
            held, pixels = {}, 0
    return [outcomes[index] for index in range(len(chunk))]


def _run_job(job: Job, items: list[Input], pictures: list[Any]) -> list[Outcome]:
    try:
        results = zip(items, job(pictures), strict=True)
        return [Outcome(item.file, result, page=item.page) for item, result in results]
    except DigitryError as error:
        if len(items) == 1:
            return [Outcome(items[0].file, error=f"{items[0].label}: {error}", page=items[0].page)]
    # The job refused one of the pictures, and the others deserve their results.
    return [_run_job(job, [item], [picture])[0] for item, picture in zip(items, pictures, strict=True)]
