"""`--annotate`: where each annotated picture goes."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from digitry.cli.options import check_output
from digitry.errors import DigitryError
from digitry.files import write_file

if TYPE_CHECKING:
    from digitry.batch.inputs import Input
    from digitry.batch.stream import Outcome

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
SUFFIX = ".annotated.png"
Annotate = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT",
        help="Draw boxes, readings and doubts, into a PNG or JPEG file; for several pictures, a folder.",
    ),
]


class Annotator:
    """Writes one annotated picture to a file, or any number of them to a folder."""

    def __init__(self, target: Path, force: bool, rotate: float) -> None:
        self.target, self.force, self.rotate = target, force, rotate
        self._in_folder = target.is_dir() or not target.suffix
        self._names: set[str] = set()

    def start(self, several: bool) -> None:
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
        elif self.target.suffix.lower() not in FORMATS:
            raise DigitryError(f"{self.target}: the name must end in one of {', '.join(FORMATS)}")
        else:
            check_output(self.target, self.force)

    def made(self, item: "Input") -> bool:
        """Whether an input is one of the annotated pictures, as when their folder is being read."""
        return item.file.endswith(SUFFIX) and Path(item.file).parent.resolve() == self.target.resolve()

    def write(self, item: "Input", outcome: "Outcome") -> None:
        from digitry.imaging.load import load_colours
        from digitry.plots.annotation import annotate

        assert not isinstance(item.source, DigitryError)
        path = self.target / self._new_name(item) if self._in_folder else self.target
        check_output(path, self.force)
        if path.exists() and isinstance(item.source, str) and path.samefile(item.source):
            raise DigitryError(f"{path}: is the picture itself; give --annotate another name")
        picture = annotate(
            load_colours(item.source, item.label, item.page), outcome.result, rotate=self.rotate
        )
        content = io.BytesIO()
        try:
            picture.save(content, FORMATS[path.suffix.lower()], quality=90, compress_level=3)
        except (OSError, ValueError) as error:
            raise DigitryError(f"{path}: cannot be written: {error}") from error
        write_file(path, content.getvalue())

    def _new_name(self, item: "Input") -> str:
        stem = ("stdin" if item.file == "-" else Path(item.file).stem[:100]) + (
            f"-page{item.page}" if item.page else ""
        )
        name, count = f"{stem}{SUFFIX}", 1
        while name.lower() in self._names:
            count += 1
            name = f"{stem}-{count}{SUFFIX}"
        self._names.add(name.lower())
        return name
