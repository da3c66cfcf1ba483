"""The data set that answers make: `LABEL/KEY.png`, as `digitry train --data` reads it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import cv2
import numpy as np

from digitry.files import naming_failures, write_file
from digitry.imaging.folders import find_pictures
from digitry.store.trees import class_folder

Files = dict[str, bytes | None]
"""Contents by their path in the data set. None stands for no such file."""
Cuts = dict[str, tuple[str, np.ndarray] | None]
"""For each cell's key, the folder and the picture of its sample, or None if it is to have none."""
LONGEST_LABEL = 40


def folder_for(text: str, alphabet: str) -> str | None:
    """None for a text that a reader of `alphabet` could not learn, since one would spoil the data set."""
    label = "".join(text.split())
    fit = len(label) <= LONGEST_LABEL and set(label) <= set(alphabet)
    # A folder needs a name, so "no number" is the label of one space.
    return class_folder(label or " ", list(alphabet)) if fit else None


class Sample(NamedTuple):
    path: str
    """Within the data set, parted by slashes."""
    label: str
    """Empty for a cell with no number."""


class Samples:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Sample]:
        """In the order of their labels."""
        root = f"{self.folder}{os.sep}"
        found = (own.removeprefix(root) for own in find_pictures(root) if isinstance(own, str))
        paths = [own.replace(os.sep, "/") for own in found if os.sep in own]
        return [Sample(path, unquote(path.partition("/")[0]).strip()) for path in paths]

    def replacing(self, cuts: Cuts) -> Files:
        """The files that put these samples in place of any that their cells have."""
        names = {f"{key}.png" for key in cuts}
        files: Files = {
            own.path: None for own in (self.all() if cuts else ()) if Path(own.path).name in names
        }
        for key, sample in cuts.items():
            if sample:
                files[f"{sample[0]}/{key}.png"] = cv2.imencode(".png", sample[1])[1].tobytes()
        return files

    def swap(self, files: Files) -> Files:
        """Write and delete files, and return those that would undo it."""
        before: Files = {}
        for path, content in files.items():
            file = self.folder / path
            with naming_failures(file):
                before[path] = file.read_bytes() if file.exists() else None
                if content is not None:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    write_file(file, content)
                    continue
                file.unlink(missing_ok=True)
            with suppress(OSError):  # It has other samples.
                file.parent.rmdir()
        return before
