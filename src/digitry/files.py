"""Writing files: never over one unasked, and so that a crash or a full disk leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from digitry.errors import DigitryError

SECONDS_FOR_LOCK = 1
"""A run that has just been killed may hold its lock for a moment longer."""


def check_output(path: Path | None, force: bool) -> None:
    """Refuse, before any work is done, a file that cannot be written or would be overwritten unasked."""
    if path is None:
        return
    if path.is_dir():
        raise DigitryError(f"{path}: is a folder; give a file name")
    if path.exists() and not path.is_file():
        raise DigitryError(f"{path}: is not an ordinary file; give a file name")
    if path.exists() and not force:
        raise DigitryError(f"{path}: exists already; add --force to overwrite it")
    if not path.parent.is_dir():
        raise DigitryError(f"{path}: its folder does not exist")
    if not os.access(path.parent, os.W_OK):
        raise DigitryError(f"{path}: its folder cannot be written to")


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file under a temporary name beside `path`, which takes its place once the block has ended well."""
    target = Path(path)
    temporary = target.parent / f".{os.urandom(8).hex()}.part"
    with naming_failures(target):
        try:
            with temporary.open("xb") as file:
                if target.is_file():
                    with suppress(OSError):  # A private file stays private, where the disk has such a notion.
                        shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from writing `path`, or refuse if one is. A run that is killed lets go."""
    import filelock

    check_output(path, force=True)
    lock = filelock.FileLock(
        path.with_name(f".{path.name}.lock"), timeout=SECONDS_FOR_LOCK, thread_local=False
    )
    with naming_failures(path):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise DigitryError(f"{path}: another run is writing it") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Before it is released, or the next run's lock might be the one to go.
            Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """The system's error for a full disk does not say which file it was."""
    try:
        yield
    except OSError as error:
        raise DigitryError(f"{path}: cannot be written: {error.strerror or error}") from error
