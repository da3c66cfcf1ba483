"""From the user's files, folders and `-` to a stream of pictures."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from digitry.errors import DigitryError
from digitry.imaging.folders import PICTURE_SUFFIXES, find_pictures
from digitry.imaging.load import Picture, count_pages, read_whole

STDIN = "-"
PAGED_SUFFIXES = (".pdf", ".tif", ".tiff")
"""In a folder only these are opened to count their pages, since opening every file would slow a batch."""


@dataclass(frozen=True)
class Input:
    """A picture and the name to report it under, or the reason why there is no picture."""

    file: str
    source: Picture | DigitryError
    page: int | None = None
    """Of a PDF or of a TIFF with several, counted from 1."""

    @property
    def label(self) -> str:
        return label(self.file, self.page)


def label(file: str, page: int | None) -> str:
    """How messages name a picture."""
    return file if page is None else f"{file}, page {page}"


def find_inputs(paths: Iterable[str | os.PathLike[str] | Input]) -> Iterator[Input]:
    """Each file as it is, the pictures under each folder in natural order, and standard input for `-`.

    A file with pages gives an input for each. An `Input` stands for itself.
    """
    for given in paths:
        if isinstance(given, Input):
            yield given
        elif (path := os.fspath(given)) == STDIN:
            yield from _pages(path, _read_stdin())
        elif is_folder(path):
            found = None
            for found in find_pictures(path, (*PICTURE_SUFFIXES, ".pdf")):
                if isinstance(found, str) and found.lower().endswith(PAGED_SUFFIXES):
                    yield from _pages(found, found)
                else:
                    yield Input(found if isinstance(found, str) else path, found)
            if found is None:
                yield Input(path, DigitryError(f"{path}: holds no pictures"))
        else:
            yield from _pages(path, path)


def _pages(file: str, source: str | bytes | DigitryError) -> Iterator[Input]:
    count = None
    # A pipe can be read only once, so it is not looked into.
    if isinstance(source, bytes) or (isinstance(source, str) and os.path.isfile(source)):  # noqa: PTH113
        try:
            count = count_pages(source, file)
        except DigitryError as error:
            source = error
    for page in range(1, count + 1) if count else [None]:
        yield Input(file, source, page)


def is_folder(path: str) -> bool:
    # Path would take "" for the current folder, and raise on a name that is too long.
    return path != STDIN and os.path.isdir(path)  # noqa: PTH112


def _read_stdin() -> bytes | DigitryError:
    if sys.stdin is None or sys.stdin.isatty():
        return DigitryError("-: no picture is piped to standard input")
    return content_of(sys.stdin.buffer, STDIN)


def content_of(source: str | IO[bytes], name: str) -> bytes | DigitryError:
    try:
        return read_whole(source, name)
    except DigitryError as error:
        return error
