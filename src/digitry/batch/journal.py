"""How a stopped run goes on: its journal, and an output file that is only ever added to.

Each picture's lines go to the journal, the SQLite database `FILE.progress`, before they go to `FILE`. So
whenever a run is killed, `FILE` is a beginning of what the journal says. The next run checks that, and writes
the rest.
"""

import itertools
import json
import os
import sqlite3
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from digitry.batch.csv import encoded
from digitry.batch.inputs import Input, label
from digitry.batch.work import Entry
from digitry.errors import DigitryError
from digitry.files import locked, naming_failures, write_file

MARK = b"digitry progress"
"""Every version's journal has this near its start, so that no other file is ever deleted for one."""
SCHEMA = f'CREATE TABLE "{MARK.decode()}" (job TEXT); CREATE TABLE chunks (entries TEXT)'
# The log survives a power cut without a flush for each commit. Held alone, it also works on a network drive.
SETTINGS = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
ADVICE = "name another output, or add --force to start again"


class Journal:
    """The entries of the pictures that are done, in order, each with the stamp that its file had."""

    def __init__(self, path: Path, job: str) -> None:
        self.path, self._job = path, job
        self._database: sqlite3.Connection | None = None
        self._stamps: deque[str] = deque()

    def remaining(self, find: Callable[[], Iterator[Input]], force: bool) -> Iterator[Input]:
        """The inputs that are still to do. With `force`, the journal of another job is given up."""
        inputs = find()
        if self.path.exists() and (conflict := self._pass_over(inputs)):
            if not force:
                raise DigitryError(f"{self.path}: holds a stopped run {conflict}; {ADVICE}")
            self.close()
            self.path.unlink()
            inputs = find()
        return map(self._stamped, inputs)

    def _pass_over(self, inputs: Iterator[Input]) -> str | None:
        """Pass over the inputs that are done, or say why they are not those of the journal."""
        with self.path.open("rb") as file:
            if MARK not in file.read(4096):
                raise DigitryError(f"{self.path}: is in the way of the progress file; name another output")
        try:
            if self._connect().execute(f'SELECT job FROM "{MARK.decode()}"').fetchone() != (self._job,):
                return "with another command, model, options or version"
            for stamp, entry in (record for chunk in self._chunks() for record in chunk):
                item = next(inputs, None)
                if item is None or (item.file, item.page) != (entry.file, entry.page):
                    done, found = label(entry.file, entry.page), item.label if item else "nothing"
                    return f"on other pictures: it has {done} where this one has {found}"
                if stamp != _stamp(item) and not entry.error:
                    return f"that read {item.label} before that changed"
        except sqlite3.OperationalError:
            raise  # The disk is at fault, and the journal may be sound.
        except (sqlite3.DatabaseError, json.JSONDecodeError):
            return "of another version, or is damaged"
        return None

    def _connect(self) -> sqlite3.Connection:
        self._database = sqlite3.connect(self.path.absolute(), isolation_level=None)
        self._database.executescript(SETTINGS)
        return self._database

    def _chunks(self) -> Iterator[list[tuple[str, Entry]]]:
        """A query for each, since one that is left open would keep the database from closing."""
        query, numbers = "SELECT entries FROM chunks WHERE rowid = ?", itertools.count(1)
        while self._database and (rows := self._database.execute(query, (next(numbers),)).fetchall()):
            yield [(stamp, Entry(*fields)) for stamp, fields in json.loads(rows[0][0])]

    def _stamped(self, item: Input) -> Input:
        self._stamps.append(_stamp(item))
        return item

    def replay(self) -> Iterator[list[Entry]]:
        return ([entry for _, entry in chunk] for chunk in self._chunks())

    def extend(self, entries: Iterable[Entry]) -> None:
        """Record the entries of the next inputs."""
        text = json.dumps([(self._stamps.popleft(), entry) for entry in entries])
        (self._database or self._create()).execute("INSERT INTO chunks VALUES (?)", (text,))

    def _create(self) -> sqlite3.Connection:
        """The file appears whole, so that a kill never leaves one without its mark."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as new:
            new.executescript(SCHEMA).execute(f'INSERT INTO "{MARK.decode()}" VALUES (?)', (self._job,))
            Path(f"{self.path}-wal").unlink(missing_ok=True)  # That of a journal which the user has deleted.
            write_file(self.path, new.serialize())
        return self._connect()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


@contextmanager
def journal_for(output: Path, job: str) -> Iterator[Journal]:
    """The journal of `output`, for this run alone. It is deleted once the block has ended well."""
    path = output.with_name(f"{output.name}.progress")
    with locked(output):
        try:
            with closing(Journal(path, job)) as journal:
                yield journal
        except sqlite3.OperationalError as error:
            raise DigitryError(f"{path}: cannot be written: {error}") from error
        for own in path, Path(f"{path}-wal"):
            own.unlink(missing_ok=True)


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
