"""A live camera's newest picture, at a steady pace, whatever the camera does."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from digitry.errors import DigitryError
from digitry.watching.frames import Frame, Frames, decoded, moment

Connect = Callable[[], Generator[np.ndarray | bytes, None, None]]
"""Opens a camera, and gives its pictures for as long as it sends any."""

THREAD = "digitry-camera"
HELD_OPEN = 5.0
"""With fewer seconds between readings, a stream stays open. With more, opening it anew costs less."""
RETRY = 1.0
"""The seconds between attempts on a failing camera, where readings are wanted without a pause."""


class Connection:
    """A thread that takes each picture as it comes, and keeps only the newest."""

    def __init__(self, connect: Connect, once: bool) -> None:
        self._changed = threading.Condition()
        self._newest: tuple[float, np.ndarray | bytes | DigitryError] | None = None
        self._wanted, self._ended = not once, False
        self._thread = threading.Thread(target=self._receive, args=(connect,), name=THREAD, daemon=True)
        self._thread.start()

    def _receive(self, connect: Connect) -> None:
        try:
            with closing(connect()) as pictures:
                for picture in pictures:
                    self._offer(picture)
                    if not self._wanted:
                        break
        except Exception as error:  # Whatever a camera's answer trips over costs one reading.
            known = isinstance(error, DigitryError)
            self._offer(DigitryError(str(error) if known else f"the camera: failed ({type(error).__name__})"))
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()

    def _offer(self, picture: np.ndarray | bytes | DigitryError) -> None:
        with self._changed:
            # A whole picture that has not been taken is worth more than the news that none will follow.
            if self._newest is None or not isinstance(picture, DigitryError):
                self._newest = time.time(), picture
            self._changed.notify()

    def take(self, timeout: float) -> Frame | None:
        """The newest picture that has not been taken, or None if the connection is spent."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._newest or self._ended, timeout):
                self._offer(DigitryError(f"the camera: sent no picture within {timeout:g} s"))
                self._wanted, self._ended = False, True
            newest, self._newest = self._newest, None
        if newest is None:
            return None
        taken, picture = newest
        return Frame(
            moment(taken), decoded(picture, "the camera's picture") if isinstance(picture, bytes) else picture
        )

    def close(self, patience: float = 0) -> None:
        self._wanted = False
        self._thread.join(patience)


def live_frames(connect: Connect, every: float, timeout: float) -> Frames:
    """A frame each `every` seconds. Those that a slow reader or camera misses are not made up for."""
    connection, due = None, time.monotonic()
    try:
        while True:
            frame = connection.take(timeout) if connection else None
            if frame is None:
                connection = Connection(connect, once=every >= HELD_OPEN)
                frame = connection.take(timeout)
            assert frame is not None and connection is not None
            failed = isinstance(frame.picture, DigitryError)
            if every >= HELD_OPEN:
                connection.close()
            yield frame
            del frame
            due = max(due + (every or RETRY * failed), time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
    finally:
        if connection:
            connection.close(RETRY)  # FFmpeg aborts a program that ends while it is at work.
