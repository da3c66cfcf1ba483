"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import secrets
from pathlib import Path

from digitry.errors import DigitryError


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` under a temporary name beside `path`, then rename it."""
    target = Path(path)
    temporary = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        try:
            with temporary.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise DigitryError(f"{target}: cannot be written: {error.strerror}") from error
