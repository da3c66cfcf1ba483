"""The options of `read`, checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from digitry.errors import DigitryError
from digitry.reading.crops import Crop, checked_angle
from digitry.reading.patterns import Expectation

Crops = Crop | str | tuple[int, int, int, int] | Sequence[Crop | str | tuple[int, int, int, int]] | None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user knows and wants of a picture."""

    rotate: float | None = None
    """Degrees by which to turn it clockwise first. Any number, 0 too, says that it is then upright."""
    crop: Crops = None
    """A region to search, or a list of them: a `Crop`, four numbers, or `"NAME=X,Y,W,H:PATTERN"`."""
    pattern: str | None = None
    decimals: int | None = None
    minimum: float | None = None
    maximum: float | None = None
    """These four choose among the numbers and steer their reading, as `Expectation` describes."""
    single: bool = False
    """Keep only the most prominent number, and take it for one however wide its gaps."""
    largest: bool = False
    """Keep only the most prominent number."""
    words: bool = False
    """Read the printed words too."""
    label: str | None = None
    """Keep only the numbers that have these words in their label."""

    def __post_init__(self) -> None:
        if self.label is not None and not (isinstance(self.label, str) and any(map(str.isalnum, self.label))):
            raise DigitryError(f"label: must be a word, such as 'Total', not {self.label!r}")
        self.angle, self.regions  # noqa: B018 (faulty ones are refused here)

    @cached_property
    def angle(self) -> float:
        return checked_angle(self.rotate)

    @cached_property
    def regions(self) -> list[tuple[Crop | None, Expectation]]:
        """Each crop, or None for the whole picture, with what is expected there."""
        general, given = Expectation(self.pattern, self.decimals, self.minimum, self.maximum), self.crop
        several = isinstance(given, list | tuple) and all(
            isinstance(own, Crop | str | list | tuple) for own in given
        )
        crops = [Crop.of(own) for own in (() if given is None else given if several else [given])]  # type: ignore[arg-type, union-attr]
        names = [crop.name for crop in crops if crop.name is not None]
        if len(set(names)) < len(names):
            raise DigitryError(f"crop: each needs a name of its own, and these are {', '.join(names)}")
        return [(crop, crop.expectation(general)) for crop in crops] or [(None, general)]
