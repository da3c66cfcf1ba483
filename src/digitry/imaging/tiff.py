"""The pages of a TIFF."""

from typing import IO

from PIL import ExifTags, Image

from digitry.errors import DigitryError

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
MAX_TIFF_PAGES = 10_000
THUMBNAIL_OR_MASK = 0b101


class Tiff:
    def __init__(self, file: IO[bytes]) -> None:
        self._image = image = Image.open(file, formats=["TIFF"])
        self._frames: list[int] = []
        for frame in range(MAX_TIFF_PAGES + 1):
            try:
                image.seek(frame)
            except EOFError:
                break
            if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & THUMBNAIL_OR_MASK:  # type: ignore[attr-defined]
                self._frames.append(frame)
        else:
            raise DigitryError(f"has more than the limit of {MAX_TIFF_PAGES:,} pages")
        self._frames = self._frames or [0]
        self.pages = len(self._frames)

    def page(self, index: int) -> Image.Image:
        """Not yet decoded, and good until the next is asked for."""
        self._image.seek(self._frames[index])
        return self._image

    def worth_keeping(self) -> bool:
        return self.pages > 1

    def close(self) -> None:
        """The file is the caller's."""
