"""How a stopped run goes on: its journal, and an output file that is only ever added to.

Each picture's lines go to the journal, `FILE.progress`, before they go to `FILE`. So whenever a run is
killed, `FILE` is a beginning of what the journal says. The next run checks that, and writes the rest.
"""

import itertools
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import filelock

from digitry.batch.csv import encoded
from digitry.batch.inputs import Input, label
from digitry.batch.spool import Spool
from digitry.batch.work import Entry
from digitry.errors import DigitryError
from digitry.files import naming_failures, replacing

MAGIC = b"digitry progress "
SECONDS_FOR_LOCK = 3
"""The workers of a killed run may hold its lock for a moment longer."""
REPLAYED_AT_ONCE = 256
ADVICE = "name another output, or add --force to start again"


class _Record(NamedTuple):
    stamp: str
    entry: list


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.progress")


class Journal:
    """The entries of the pictures that are done, in order, each with the stamp that its file had."""

    def __init__(self, path: Path, job: str, files: ExitStack) -> None:
        self.path, self._header, self._files = path, MAGIC + job.encode() + b"\n", files
        self._spool: Spool[_Record] | None = None
        self._stamps: deque[str] = deque()

    def remaining(self, find: Callable[[], Iterator[Input]], force: bool) -> Iterator[Input]:
        """The inputs that are still to do. With `force`, the journal of another job is given up."""
        inputs = find()
        if self.path.exists() and (conflict := self._open(inputs)):
            if not force:
                raise DigitryError(f"{self.path}: holds a stopped run {conflict}; {ADVICE}")
            self._files.close()
            self.path.unlink()
            inputs, self._spool = find(), None
        return map(self._stamped, inputs)

    def _open(self, inputs: Iterator[Input]) -> str | None:
        """Pass over the inputs that are done, or say why they are not those of the journal."""
        file = self._files.enter_context(_opened(self.path, "r+b"))
        header = file.readline(2 * len(self._header))
        if not header.startswith(MAGIC):
            raise DigitryError(f"{self.path}: is in the way of the progress file; name another output")
        if header != self._header:
            return "with another command, model, options or version"
        self._spool = Spool(file, _Record)
        for stamp, fields in self._spool:
            entry, item = Entry(*fields), next(inputs, None)
            if item is None or (item.file, item.page) != (entry.file, entry.page):
                found = item.label if item else "nothing"
                return f"on other pictures: it has {label(entry.file, entry.page)} where this one has {found}"
            if stamp != _stamp(item) and not entry.error:
                return f"that read {item.label} before that changed"
        return None

    def _stamped(self, item: Input) -> Input:
        self._stamps.append(_stamp(item))
        return item

    def replay(self) -> Iterator[list[Entry]]:
        entries = (Entry(*fields) for _, fields in self._spool or ())
        return iter(lambda: list(itertools.islice(entries, REPLAYED_AT_ONCE)), [])

    def extend(self, entries: Iterable[Entry]) -> None:
        """Record the entries of the next inputs."""
        with naming_failures(self.path):
            if self._spool is None:
                with replacing(self.path) as new:
                    new.write(self._header)
                file = self._files.enter_context(_opened(self.path, "r+b"))
                file.seek(len(self._header))
                self._spool = Spool(file, _Record)
            self._spool.extend(_Record(self._stamps.popleft(), list(entry)) for entry in entries)


@contextmanager
def journal_for(output: Path, job: str) -> Iterator[Journal]:
    """The journal of `output`, for this run alone. It is deleted once the block has ended well."""
    lock = filelock.FileLock(output.with_name(f".{output.name}.lock"), timeout=SECONDS_FOR_LOCK)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise DigitryError(f"{output}: another run is writing it") from None
    try:
        with ExitStack() as files:
            yield Journal(journal_path(output), job, files)
        journal_path(output).unlink(missing_ok=True)
    finally:
        with suppress(OSError):  # Before it is released, or the next run's lock might be the one to go.
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def transcript(path: Path, force: bool) -> Iterator[Callable[[str], None]]:
    """Gives `write(text)`, for the whole text of a run. What the file holds already must agree with it."""
    changed = DigitryError(f"{path}: is not as the stopped run left it; add --force to write it again")
    with ExitStack() as files:
        file: IO[bytes] | None = None

        def write(text: str) -> None:
            nonlocal file
            content = encoded(text)
            with naming_failures(path):
                # It is opened late, so that a run which cannot begin leaves the old file whole.
                file = file or files.enter_context(
                    _opened(path, "r+b" if path.exists() and not force else "w+b")
                )
                if not content.startswith(there := file.read(len(content))):
                    raise changed
                file.write(content[len(there) :])
                file.flush()

        yield write
        write("")
        assert file is not None
        if file.read(1):
            raise changed
        with naming_failures(path):
            os.fsync(file.fileno())


@contextmanager
def _opened(path: Path, mode: str) -> Iterator[IO[bytes]]:
    file = path.open(mode)
    try:
        yield file
    finally:
        with suppress(OSError):  # Every write was flushed, so this could only tell of a failure again.
            file.close()


@lru_cache(maxsize=1)
def _checksum(content: bytes) -> str:
    """All the pages of a file share its bytes."""
    return f"{zlib.crc32(content):x}"


def _stamp(item: Input) -> str:
    """What changes when a picture does."""
    if isinstance(item.source, bytes):
        return _checksum(item.source)
    try:
        status = os.stat(item.file)  # noqa: PTH116  (much faster than Path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"
