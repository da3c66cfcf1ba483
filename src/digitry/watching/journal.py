"""The log of a watch, from which it goes on after a kill, and the unsure frames kept beside it."""

import csv
import json
import mmap
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from filelock import FileLock, Timeout

from digitry.batch.csv import csv_line, encoded
from digitry.batch.forms import json_line
from digitry.errors import DigitryError
from digitry.files import check_output, naming_failures, write_file
from digitry.watching.counter import Point
from digitry.watching.frames import After, Time, seconds
from digitry.watching.results import Observation

COLUMNS = ("time", "value", "text", "confidence", "sure", "rate", "total", "event", "reason", "error", "file")
HEADING = csv_line(COLUMNS)
_KEPT = re.compile(r"(\d{9})_[-\dT.]+\.jpg")


def line_of(observation: Observation, as_csv: bool) -> str:
    record = observation.to_dict()
    return csv_line(map(record.get, COLUMNS)).replace("\n", " ") if as_csv else json_line(record)


def folder_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.frames")


class Journal(ExitStack):
    """A file of whole lines, JSON or CSV, that only grows. `force` starts it anew."""

    def __init__(self, path: Path, as_csv: bool, force: bool, keep: int) -> None:
        super().__init__()
        check_output(path, force=True)
        self.path, self.folder, self._as_csv, self._force = path, folder_of(path), as_csv, force
        self._keep, self._kept = keep, deque[Path]()
        start = encoded(HEADING if as_csv else '{"time": ')
        if path.exists() and not force:
            with path.open("rb") as file:
                if not start.startswith(file.read(len(start)).rstrip(b"\0")):
                    kind = "CSV" if as_csv else "JSON"
                    raise DigitryError(
                        f"{path}: exists, and is not a watch's {kind} log; add --force to overwrite it"
                    )

    def __enter__(self) -> "Journal":
        with ExitStack() as stack, naming_failures(self.path):
            (self.folder / "unsure").mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self.folder / "lock", timeout=0, thread_local=False))
            except Timeout:
                raise DigitryError(f"{self.path}: another watch is writing to it") from None
            self._file = stack.enter_context(self.path.open("a+b", buffering=0))
            self._file.truncate(0 if self._force else next(self._lines_backwards(), (0, b""))[0])
            if self._as_csv and not self._file.seek(0, os.SEEK_END):
                self._append(HEADING)
            self._kept.extend(
                sorted(path for path in self.folder.glob("unsure/*") if _KEPT.fullmatch(path.name))
            )
            self.push(stack.pop_all())
        return self

    def _lines_backwards(self) -> Iterator[tuple[int, bytes]]:
        """Each whole line, with where it ends."""
        if self._file.seek(0, os.SEEK_END):
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                end = content.rfind(b"\n", 0) + 1
                while end:
                    start = content.rfind(b"\n", 0, end - 1) + 1
                    yield end, content[start:end]
                    end = start

    def _records(self) -> Iterator[dict[str, Any]]:
        """From the last to the first, with times in seconds. A power cut can leave a line that is none."""
        for _, line in self._lines_backwards():
            with suppress(ValueError, LookupError, TypeError, csv.Error):
                text = line.decode()
                record = (
                    dict(zip(COLUMNS, next(csv.reader([text])), strict=True))
                    if self._as_csv
                    else json.loads(text)
                )
                time = str(record["time"])
                yield record | {
                    "time": datetime.fromisoformat(time).timestamp() if "T" in time else float(time)
                }

    def last_frame(self) -> After:
        return next(((record["time"], record.get("file")) for record in self._records()), None)

    def last_count(self) -> Point | None:
        for record in self._records():
            if record.get("total") not in (None, ""):
                with suppress(ArithmeticError, LookupError):
                    return Point(record["time"], Decimal(str(record["value"])), Decimal(str(record["total"])))
        return None

    def write(self, observation: Observation) -> None:
        with naming_failures(self.path):
            self._append(line_of(observation, self._as_csv))

    def _append(self, line: str) -> None:
        content, end = encoded(f"{line}\n"), self._file.seek(0, os.SEEK_END)
        try:
            while content:
                content = content[self._file.write(content) :]
        except OSError:  # A full disk takes part of a line.
            self._file.truncate(end)
            raise

    def keep(self, time: Time, picture: np.ndarray) -> None:
        """Keep an unsure frame, in the place of the oldest."""
        number = int(self._kept[-1].name[:9]) + 1 if self._kept else 1
        while self._kept and len(self._kept) >= self._keep:
            self._kept.popleft().unlink(missing_ok=True)
        if self._keep:
            stamp = f"{time:%Y-%m-%dT%H.%M.%S}" if isinstance(time, datetime) else f"{seconds(time):.3f}"
            self._kept.append(self.folder / "unsure" / f"{number:09}_{stamp}.jpg")
            self._kept[-1].parent.mkdir(parents=True, exist_ok=True)  # The user may have taken it away.
            write_file(
                self._kept[-1], cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()
            )
