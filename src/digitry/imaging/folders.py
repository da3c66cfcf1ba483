"""Finding the pictures in a folder tree."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from digitry.errors import DigitryError

PICTURE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".avif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"),
)
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def is_stray(name: str) -> bool:
    """Whether a file or folder is one that systems leave about, such as `.DS_Store` or `._7.png`."""
    return name.startswith(".") or name in SYSTEM_FOLDERS


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def natural_key(name: str) -> tuple[Any, str]:
    """Sorts `scan2` before `Scan10`, and `scan.png` before `scan-1.png`, the same way on every system."""
    return _stem_key()(name.rpartition(".")[0] or name), name


@cache
def _stem_key() -> Callable[[str], Any]:
    import natsort  # Only folders need it.

    return natsort.natsort_keygen(alg=natsort.ns.IGNORECASE)


def find_pictures(
    folder: str, suffixes: tuple[str, ...] = PICTURE_SUFFIXES, _above: frozenset[str] = frozenset()
) -> Iterator[str | DigitryError]:
    """The paths of the pictures under `folder`, in natural order, and an error for each unlistable folder.

    Only one listing for each level is held at a time. Links are followed, unless they lead in a circle.
    """
    real = os.path.realpath(folder)
    if real in _above:
        return
    names, folders = [], set()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_stray(entry.name):
                    continue
                if _is_folder(entry):
                    folders.add(entry.name)
                # Opening a named pipe would wait for ever. A broken link stays, to be reported.
                elif not (entry.name.lower().endswith(suffixes) and (entry.is_symlink() or entry.is_file())):
                    continue
                names.append(entry.name)
    except OSError as error:
        yield DigitryError(f"{folder}: cannot be listed: {error.strerror}")
        return
    names.sort(key=natural_key)
    prefix = os.path.join(folder, "")  # noqa: PTH118  (keeps the user's spelling)
    for name in names:
        if name in folders:
            yield from find_pictures(prefix + name, suffixes, _above | {real})
        else:
            yield prefix + name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # One link that leads to itself, or to a closed folder, must not hide all the rest.
        return False
