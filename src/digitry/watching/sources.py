"""From what the user names to a stream of frames."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from digitry.errors import DigitryError
from digitry.imaging.folders import is_picture
from digitry.imaging.load import Picture
from digitry.watching.addresses import Address
from digitry.watching.folder import folder_frames
from digitry.watching.frames import After, Frame, Frames, Time, decoded, moment, seconds
from digitry.watching.live import Connect, live_frames
from digitry.watching.video import device_pictures, stream_pictures, video_frames

Source = str | int | os.PathLike[str] | Iterable[Picture | tuple[Time, Picture]]

PASSWORD = "DIGITRY_CAMERA_PASSWORD"
SCHEMES = ("http", "https", "rtsp", "rtsps")
LIVE_EVERY = 1.0


def open_source(
    source: Source, every: float | None, timeout: float, own: Path | None, threads: int | None
) -> Callable[[After], Frames]:
    """Check a source, and give the function that starts its frames. A folder leaves out the folder `own`."""
    if connect := _camera(source, timeout):
        return lambda _: live_frames(connect, LIVE_EVERY if every is None else every, timeout)
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, Iterable) or isinstance(source, bytes):
            raise DigitryError("the source: must be an address, a path, a camera's number or pictures")
        return lambda _: _thinned(map(_given, source), every)
    path = Path(source)
    if not os.path.exists(source):  # noqa: PTH110  (Path takes "" for the current folder)
        # An address that lacks its scheme must not be repeated either.
        name = "the source" if re.search(r"[@?=]", str(path)) else str(source)
        raise DigitryError(f"{name}: no such file or folder; an address starts with http:// or rtsp://")
    if path.is_dir() or is_picture(path.name):
        return lambda after: _thinned(folder_frames(path, after, own), every)
    return lambda after: video_frames(path, every or 0, after, threads)


def _camera(source: Source, timeout: float) -> Connect | None:
    name = os.fspath(source) if isinstance(source, os.PathLike) else source
    if isinstance(name, int) or (isinstance(source, str) and re.fullmatch(r"[0-9]{1,3}", source)):
        return partial(device_pictures, int(name))  # type: ignore[arg-type]
    if not isinstance(name, str):
        return None
    if name.startswith(("/dev/video", "/dev/v4l/")):
        return partial(device_pictures, name)
    if "://" not in name:
        return None
    address = Address.of(name, "the camera", SCHEMES, PASSWORD)
    if address.parts.scheme.startswith("rtsp"):
        return partial(stream_pictures, address.with_password(), timeout)
    from digitry.watching.web import WebCamera

    return WebCamera(address, timeout).pictures


def _given(item: Any) -> Frame:
    taken, picture = item if isinstance(item, tuple) else (moment(time.time()), item)
    file = os.fspath(picture) if isinstance(picture, str | os.PathLike) else None
    return Frame(taken, decoded(picture, file or "the picture"), file)


def _thinned(frames: Iterator[Frame], every: float | None) -> Frames:
    last = None
    for frame in frames:
        if not every or last is None or not last <= seconds(frame.time) < last + every:
            last = seconds(frame.time)
            yield frame
