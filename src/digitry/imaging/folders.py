"""Finding the pictures in a folder tree."""

import os
from collections.abc import Callable, Iterator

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


def natural_key() -> Callable[[str], tuple[object, ...]]:
    """A sort key that puts `scan2` before `Scan10`, and breaks ties the same way on every system."""
    from natsort import natsort_keygen, ns  # Not needed to read one file, where start-up time counts.

    key = natsort_keygen(alg=ns.IGNORECASE)
    return lambda name: (key(name.rpartition(".")[0] or name), name)


def find_pictures(
    folder: str, suffixes: tuple[str, ...] = PICTURE_SUFFIXES, _above: frozenset[str] = frozenset()
) -> Iterator[str | DigitryError]:
    """The paths of the pictures under `folder`, in natural order, and an error for each unlistable folder.

    Only one listing for each level is held at a time. Links are followed, unless they lead in a circle.
    """
    real = os.path.realpath(folder)
    if real in _above:
        return
    try:
        with os.scandir(folder) as entries:
            is_folder = {entry.name: entry.is_dir() for entry in entries if not is_stray(entry.name)}
    except OSError as error:
        yield DigitryError(f"{folder}: cannot be listed: {error.strerror}")
        return
    for name in sorted(is_folder, key=natural_key()):
        path = os.path.join(folder, name)  # noqa: PTH118  (keeps the user's spelling, and is much faster)
        if is_folder[name]:
            yield from find_pictures(path, suffixes, _above | {real})
        elif name.lower().endswith(suffixes):
            yield path
