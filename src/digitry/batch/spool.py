"""A list of records that is kept in a file, so that its length costs no memory."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Generic, TypeVar

Record = TypeVar("Record", bound=tuple)


class Spool(Generic[Record]):
    """Named tuples of JSON data, from the file's present position on: a line each, after its checksum.

    A kill or a power cut can leave the last lines torn. The list ends before the first such line, and once
    it has been read to there, new records take that line's place.
    """

    def __init__(self, file: IO[bytes], kind: Callable[..., Record]) -> None:
        self._file, self._kind, self._start = file, kind, file.tell()

    def __iter__(self) -> Iterator[Record]:
        end = self._file.seek(self._start)
        for line in self._file:
            if line != _signed(line[9:-1]):
                break
            end += len(line)
            yield self._kind(*json.loads(line[9:]))
        self._file.truncate(self._file.seek(end))

    def extend(self, records: Iterable[Record]) -> None:
        self._file.writelines(_signed(json.dumps(record).encode()) for record in records)
        self._file.flush()


def _signed(content: bytes) -> bytes:
    return b"%08x %b\n" % (zlib.crc32(content), content)
