"""The training process: `python -m digitry.studio.jobs.trainee RUN_FOLDER`.

When its standard input closes, it finishes the round and saves. So a run outlives a killed server.
"""

import logging
import os
import sys
import threading
from pathlib import Path

NICENESS = 10


def lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)


def main(folder: Path) -> None:
    lower_priority()  # Before the slow imports.
    stop, pipe = threading.Event(), os.dup(0)
    # On Windows, importing NumPy or SciPy hangs while a thread waits on standard input itself.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(pipe, 1)
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    logging.getLogger("digitry").addHandler(logging.NullHandler())

    from digitry.studio.jobs.training import carry_out

    carry_out(folder, stop)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
