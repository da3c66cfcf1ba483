"""What OpenCV decodes: video files, RTSP streams and USB cameras."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from digitry.errors import DigitryError
from digitry.watching.frames import After, Frame, Frames

WARM_UP = 15
"""A USB camera takes about this many frames to find its exposure."""


@contextmanager
def _opened(source: str | int, backend: int, failure: str, *settings: int) -> Iterator[cv2.VideoCapture]:
    # FFmpeg and OpenCV would print the address, password and all. FFmpeg is set up at its first use.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(source, backend, settings)
    try:
        if not capture.isOpened():
            raise DigitryError(failure)
        yield capture
    finally:
        capture.release()


def video_frames(path: Path, every: float, after: After, threads: int | None) -> Frames:
    """A file's frames with their own times: the first of each `every` seconds, from where a run left off."""
    done = after[0] if after and after[1] == str(path) else -1
    failure = f"{path}: is not a video that can be decoded, or is damaged"
    with _opened(
        str(path.resolve()), cv2.CAP_FFMPEG, failure, cv2.CAP_PROP_N_THREADS, threads or 0
    ) as capture:
        time, slot = None, None
        while capture.grab():
            time = round(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 3)
            slot, previous = int(time / every + 1e-9) if every else None, slot
            if (slot is None or slot != previous) and time > done:
                whole, bgr = capture.retrieve()
                yield Frame(
                    time,
                    cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, bgr) if whole else DigitryError(failure),
                    str(path),
                )
        if time is None:
            raise DigitryError(failure)


def stream_pictures(url: str, timeout: float) -> Generator[np.ndarray, None, None]:
    limits = (
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        int(1000 * timeout),
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        int(1000 * timeout),
    )
    failure = "the camera: its stream cannot be opened; check its address, user and password"
    with _opened(url, cv2.CAP_FFMPEG, failure, *limits) as capture:
        yield from _pictures(capture)


def device_pictures(device: str | int) -> Generator[np.ndarray, None, None]:
    with _opened(
        device, cv2.CAP_ANY, f"camera {device}: cannot be opened; is it plugged in, and free?"
    ) as capture:
        for _ in range(WARM_UP):
            capture.grab()
        yield from _pictures(capture)


def _pictures(capture: cv2.VideoCapture) -> Iterator[np.ndarray]:
    while (frame := capture.read())[0]:
        yield cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB, frame[1])
    raise DigitryError("the camera: its stream broke off")
