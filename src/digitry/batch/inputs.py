"""From the user's files, folders and `-` to a stream of pictures."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from digitry.errors import DigitryError
from digitry.imaging.folders import find_pictures
from digitry.imaging.load import Picture

STDIN = "-"
MAX_STDIN_BYTES = 1 << 30


@dataclass(frozen=True)
class Input:
    """A picture and the name to report it under, or the reason why there is no picture."""

    file: str
    source: Picture | DigitryError


def find_inputs(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Input]:
    """Each file as it is, the pictures under each folder in natural order, and standard input for `-`."""
    for path in (os.fspath(path) for path in paths):
        if path == STDIN:
            yield Input(path, _read_stdin())
        elif is_folder(path):
            found = None
            for found in find_pictures(path):
                yield Input(found if isinstance(found, str) else path, found)
            if found is None:
                yield Input(path, DigitryError(f"{path}: holds no pictures"))
        else:
            yield Input(path, path)


def is_folder(path: str) -> bool:
    # Path would take "" for the current folder, and raise on a name that is too long.
    return path != STDIN and os.path.isdir(path)  # noqa: PTH112


def _read_stdin() -> bytes | DigitryError:
    if sys.stdin is None or sys.stdin.isatty():
        return DigitryError("-: no picture is piped to standard input")
    content = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        return DigitryError(f"-: is over the limit of {MAX_STDIN_BYTES:,} bytes")
    return content
