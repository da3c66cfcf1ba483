"""Keeping a file of many pages parsed between one page and the next.

Pages are asked for one at a time, in any process. Parsing the file for each would take quadratic time.
"""

import io
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import IO, Any, Protocol, TypeVar


class Book(Protocol):
    pages: int

    def worth_keeping(self) -> bool: ...

    def close(self) -> None: ...


Kind = TypeVar("Kind", bound=Book)


class Loan:
    """Stands for a file that is opened anew for each page, so a book that is kept holds no handle."""

    def __init__(self, file: IO[bytes] | None) -> None:
        self.file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


_kept: dict[Hashable, tuple[Loan, Any]] = {}


def _identity(file: IO[bytes]) -> Hashable:
    if isinstance(file, io.BytesIO):
        return file.getvalue()
    if isinstance(file, io.BufferedReader) and isinstance(file.raw, io.FileIO):
        status = os.fstat(file.fileno())
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


@contextmanager
def book_of(file: IO[bytes], parse: Callable[[Any], Kind]) -> Iterator[Kind]:
    """The file as `parse` makes it, for this caller alone. The last one is kept for the next call."""
    identity = _identity(file)
    loan, book = _kept.pop(identity, None) or (Loan(file), None)
    loan.file = file
    book = book or parse(loan)
    try:
        yield book
    except BaseException:
        book.close()
        raise
    if identity is None or not book.worth_keeping():
        book.close()
        return
    loan.file = None
    close_kept()
    _kept[identity] = loan, book


def close_kept() -> None:
    for identity in list(_kept):
        if old := _kept.pop(identity, None):
            old[1].close()
