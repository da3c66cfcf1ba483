"""The folder in which a studio keeps its work, and all that the routes share."""

import os
import secrets
from pathlib import Path
from typing import Annotated

import filelock
from fastapi import Depends, Request
from platformdirs import user_data_path

from digitry.engine import thread_count
from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.reading.tables.review import Review
from digitry.studio.jobs import executors, readers
from digitry.studio.jobs.runs import Runs

MOST_READERS = 4


class Workspace:
    """One studio at a time holds a folder, from here until `close`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or user_data_path("digitry", appauthor=False) / "studio").absolute()
        self._lock = filelock.FileLock(self.folder / "studio.lock", thread_local=False)
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise DigitryError(
                f"{self.folder}: is in use by another studio; stop that one, or give this one a --folder"
            ) from None
        except OSError as error:
            raise DigitryError(
                f"{self.folder}: cannot hold the studio's work: {error.strerror}; choose another --folder"
            ) from error
        self.runs, self.review = Runs(self.folder / "runs"), Review(self.folder)
        # At least two, so that a small picture is not held up by one large photo.
        self.reading = executors.processes(max(thread_count(None, MOST_READERS), 2), readers.warm_up)
        self.sketches, self.previews, self.pages = (executors.one_thread() for _ in range(3))
        self.fonts, self.experiments = (executors.one_slow_process() for _ in range(2))

    def warm_up(self) -> None:
        """Make the first stroke and the first request as quick as the next."""
        self.sketches.submit(readers.warm_up).result()  # First, so that kernels are compiled only once.
        self.reading.submit(readers.warm_up)

    def token(self) -> str:
        """The secret for callers beyond loopback. It is made on first use, and only its owner can read it."""
        file = self.folder / "secrets" / "token"
        file.parent.mkdir(0o700, exist_ok=True)
        if not (file.exists() and file.read_text().strip()):
            write_file(file, f"{secrets.token_urlsafe(24)}\n".encode())
            file.chmod(0o600)
        return file.read_text().strip()

    def close(self) -> None:
        self.runs.close()
        for executor in self.reading, self.sketches, self.previews, self.pages, self.fonts, self.experiments:
            executor.close()
        self._lock.release()


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Work = Annotated[Workspace, Depends(_workspace)]
"""A route's parameter of this type gets the workspace."""
