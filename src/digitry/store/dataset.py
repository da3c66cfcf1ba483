"""Labelled pictures, wherever they came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from digitry.errors import DigitryError
from digitry.imaging.grey import Grey
from digitry.imaging.load import Picture, load_image
from digitry.imaging.normalise import SIZE, normalise_glyph

Part = Literal["train", "test"]

# The most that a compressed data set may unpack to.
MAX_BYTES = 4 << 30
# More than fit in that at MNIST's size. Even a picture of one pixel costs a name and a label.
MAX_PICTURES = 6_000_000


@dataclass(frozen=True, repr=False)
class Dataset:
    """Pictures with a name and a label each. Files are decoded only when asked for.

    `sources` holds what `load_image` takes. In a data pack they are `normalised` already.
    """

    origin: str
    names: list[str]
    labels: list[str]
    sources: Sequence[Picture]
    normalised: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Dataset {self.origin}: {len(self)} pictures, {len(self.classes)} labels>"

    @property
    def classes(self) -> list[str]:
        """The distinct labels, sorted."""
        return sorted(set(self.labels))

    def picture(self, index: int) -> Grey:
        """One picture as upright greys."""
        return load_image(self.sources[index], f"{self.origin}: {self.names[index]}")

    def pictures(self) -> Iterator[Grey]:
        return map(self.picture, range(len(self)))

    @property
    def holds_numbers(self) -> bool:
        """Whether the labels look like whole numbers, such as `12.50`, rather than classes of glyphs."""
        numeric = sum(
            any(map(str.isdecimal, label)) and not any(map(str.isalpha, label)) for label in self.labels
        )
        return 2 * numeric > len(self) and any(len(label) > 1 for label in self.labels)

    def require_lines(self) -> None:
        """Refuse a pack of whole numbers, which 32×32 pixels cannot hold."""
        if self.normalised and self.holds_numbers:
            raise DigitryError(
                f"{self.origin}: a pack is too small for whole numbers; give the pictures themselves"
            )

    def glyphs(self) -> NDArray[np.float32]:
        """Every picture as a classifier sees it: shape (n, 32, 32), values 0-1."""
        if self.normalised:
            return np.asarray(self.sources, np.float32) / np.float32(255)
        return np.fromiter(
            map(normalise_glyph, self.pictures()), np.dtype((np.float32, (SIZE, SIZE))), len(self)
        )

    def subset(self, indices: Iterable[int]) -> "Dataset":
        chosen = list(indices)
        return replace(
            self,
            names=[self.names[index] for index in chosen],
            labels=[self.labels[index] for index in chosen],
            sources=[self.sources[index] for index in chosen],
        )


def choose_parts(present: Iterable[str], part: Part | None) -> list[str]:
    """Which of the halves `train` and `test` to take: the one asked for if it is there, or else all."""
    found: list[str] = [half for half in ("train", "test") if half in set(present)]
    return [part] if part in found else found


def join(origin: str, parts: Sequence[Dataset]) -> Dataset:
    return Dataset(
        origin,
        [name for part in parts for name in part.names],
        [label for part in parts for label in part.labels],
        [source for part in parts for source in part.sources],
    )
