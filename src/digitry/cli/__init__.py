"""The command line: thin commands over the Python API."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from digitry.cli.console import INTERRUPTED, say
from digitry.errors import DigitryError


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        say(kind + record.getMessage())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. Whatever the user can put right is one line of error, with status 2."""
    if arguments is None:
        _prepare_process()
    import click

    from digitry.cli.app import app

    # Results are UTF-8 on every system. A file name that is not text is escaped as JSON would escape it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger, messages = logging.getLogger("digitry"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(messages)
    try:
        with warnings.catch_warnings():
            # Pillow warns of odd metadata, and of pictures that are then refused with a better message.
            warnings.filterwarnings("ignore", module="PIL")
            warnings.filterwarnings("ignore", "A worker stopped")  # loky renews one that has grown large.
            try:
                sys.exit(app(arguments, prog_name="digitry", standalone_mode=False) or 0)
            finally:
                sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort as abort:
        if not isinstance(
            abort.__cause__, KeyboardInterrupt
        ):  # click takes any EOFError for a closed prompt.
            raise
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        _drop_output()
        sys.exit(1)
    except (DigitryError, OSError, MemoryError) as error:
        say(f"error: {_describe(error)}")
        if isinstance(error, OSError):
            _drop_output()
        sys.exit(2)
    finally:
        logger.removeHandler(messages)


def _prepare_process() -> None:
    """Settings for a process that is ours alone."""
    # The libraries' many objects live to the end. Sifting them again and again slows start-up and exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Python makes a closed stream None, and `print` would then send messages among the results.
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115, PTH123
    # OpenBLAS starts a thread on each core, which would spin for a while although it has no work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # The helpers that loky starts would otherwise look for modules among the user's files first.
    os.environ["PYTHONSAFEPATH"] = "1"
    # One of them tidies up after a kill, and need not say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _drop_output() -> None:
    """Keep Python from failing again, with a traceback, when it flushes a closed or full output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
