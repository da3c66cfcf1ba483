"""`--annotate`: drawing each picture where it is read, and writing it where the user is."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digitry.batch.inputs import STDIN, Input
from digitry.errors import DigitryError
from digitry.files import check_output, write_file
from digitry.imaging.load import load_colours

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
SUFFIX = ".annotated.png"


@dataclass(frozen=True)
class Painter:
    format: str
    rotate: float

    def __call__(self, item: Input, result: Any) -> bytes | DigitryError:
        from digitry.plots.annotation import annotate

        assert not isinstance(item.source, DigitryError)
        content = io.BytesIO()
        try:
            picture = annotate(load_colours(item.source, item.label, item.page), result, rotate=self.rotate)
            picture.save(content, self.format, quality=90, compress_level=3)
        except (OSError, ValueError) as error:
            return DigitryError(f"{item.label}: cannot be annotated: {error}")
        return content.getvalue()


class Annotator:
    """Writes one annotated picture to a file, or any number of them to a folder."""

    def __init__(self, target: Path, force: bool, rotate: float) -> None:
        self.target, self.force = target, force
        self._in_folder = target.is_dir() or not target.suffix
        self._uses: dict[str, int] = {}
        if not self._in_folder and target.suffix.lower() not in FORMATS:
            raise DigitryError(f"{target}: the name must end in one of {', '.join(FORMATS)}")
        self.painter = Painter("PNG" if self._in_folder else FORMATS[target.suffix.lower()], rotate)

    def start(self, several: bool, resuming: bool) -> None:
        """Refuse a target that will not do, before any work."""
        if self._in_folder:
            try:
                self.target.mkdir(exist_ok=True)
            except OSError as error:
                raise DigitryError(f"{self.target}: cannot be made a folder: {error.strerror}") from error
        elif several:
            raise DigitryError(
                f"{self.target}: is a file's name; for several pictures, give --annotate a folder"
            )
        else:
            check_output(self.target, self.force or resuming)

    def made(self, item: Input) -> bool:
        """Whether an input is one of the annotated pictures, as when their folder is being read."""
        return item.file.endswith(SUFFIX) and Path(item.file).parent.resolve() == self.target.resolve()

    def claim(self, file: str, page: int | None) -> Path:
        """Where the next picture goes. Those that would share a name are numbered."""
        if not self._in_folder:
            return self.target
        stem = ("stdin" if file == STDIN else Path(file).stem[:100]) + (f"-page{page}" if page else "")
        name = stem
        while name.lower() in self._uses:
            self._uses[stem.lower()] += 1
            name = f"{stem}-{self._uses[stem.lower()]}"
        self._uses[name.lower()] = 1
        return self.target / f"{name}{SUFFIX}"

    def write(self, file: str, page: int | None, picture: bytes | DigitryError) -> None:
        path = self.claim(file, page)
        if isinstance(picture, DigitryError):
            raise picture
        if path.is_file() and path.stat().st_size == len(picture) and path.read_bytes() == picture:
            return  # A run was killed just after it had written this one.
        check_output(path, self.force)
        if path.exists() and Path(file).exists() and path.samefile(file):
            raise DigitryError(f"{path}: is the picture itself; give --annotate another name")
        write_file(path, picture)
