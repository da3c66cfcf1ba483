"""A folder that pictures keep arriving in, or one picture that keeps being replaced."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from digitry.imaging.folders import find_pictures, natural_key
from digitry.watching.frames import After, Frame, decoded, moment

SETTLED = 0.3
"""A file that has not changed for this many seconds is taken to be whole."""
COPIED = 0.2
"""Files that are fewer seconds apart were copied together, so their names give their order."""
REST = 300
"""Listing a folder is followed by a rest this many times as long, so that a huge one keeps no core busy."""


class Arrival(NamedTuple):
    taken: float
    arrived: int
    path: str


def folder_frames(source: Path, after: After, own: Path | None) -> Iterator[Frame]:
    """The pictures that are there, and then each new one. Those in the folder `own` are passed over."""
    arrived, taken = -1, -float("inf")
    while True:
        start = time.thread_time()
        found = _in_order(_arrivals(source, own, arrived))
        rest = max(SETTLED, REST * (time.thread_time() - start))
        arrived = max((each.arrived for each in found), default=arrived)
        if after and found:
            found, taken, after = _following(found, *after), after[0], None
        elif taken <= time.time():
            # Old pictures seem to arrive again when their owner or mode is changed.
            found = [each for each in found if each.taken >= taken - COPIED]
        for each in found:
            taken = each.taken
            yield Frame(moment(taken), decoded(each.path, each.path), each.path)
        if not found:
            time.sleep(rest)


def _arrivals(source: Path, own: Path | None, since: int) -> Iterator[Arrival]:
    settled = time.time_ns() - SETTLED * 1e9
    inside = (
        own and own.resolve().is_relative_to(source.resolve()) and own.resolve().relative_to(source.resolve())
    )
    unwanted = f"{os.path.join(source, inside)}{os.sep}" if inside else "\0"  # noqa: PTH118
    for path in find_pictures(str(source)) if source.is_dir() else [str(source)]:
        if isinstance(path, str) and not path.startswith(unwanted):
            with suppress(OSError):  # It may be gone by now.
                status = os.stat(path)  # noqa: PTH116
                # A copy can keep its time of modification, but never this one. Windows has no such time.
                arrived = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
                if since < arrived <= settled:
                    yield Arrival(round(status.st_mtime, 3), arrived, path)


def _in_order(arrivals: Iterator[Arrival]) -> list[Arrival]:
    keyed, group, previous = [], 0, -float("inf")
    for each in sorted(arrivals):
        group, previous = group + (each.taken - previous > COPIED), each.taken
        keyed.append((group, natural_key(each.path), each))
    return [each for *_, each in sorted(keyed)]


def _following(found: list[Arrival], taken: float, file: str | None) -> list[Arrival]:
    for place, each in enumerate(found):
        if (each.taken, each.path) == (taken, file):
            return found[place + 1 :]
    return [each for each in found if each.taken > taken]
