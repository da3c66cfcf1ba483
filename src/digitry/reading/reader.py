"""Reading whole numbers: the line network, with all that stands before and after it."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from digitry.engine import History, Network
from digitry.errors import DigitryError
from digitry.imaging.lines import HEIGHT, STRIDE, Levelling, Window, cut, padded_width
from digitry.imaging.load import Picture, load_image
from digitry.reading.classifier import checked_confidence
from digitry.reading.crops import Crop, checked_angle, turn
from digitry.reading.decoder import decode
from digitry.reading.frames import BREAK, Layout
from digitry.reading.looks import Look, examine
from digitry.reading.models import ModelName, resolve
from digitry.reading.patterns import Expectation, is_decimal
from digitry.reading.results import Box, Number, Reading
from digitry.reading.voting import Calibration, Voter
from digitry.store.model_file import StoredModel, write_model

MIN_CONFIDENCE = 0.9
PREPROCESSING = {"version": 1, "height": HEIGHT, "stride": STRIDE}
WIDEST = 2048
"""The most columns of a view."""
# Pictures are read together, until there are this many or they have this many pixels.
BATCH, BATCH_PIXELS = 64, 8_000_000

Crops = Crop | str | tuple[int, int, int, int] | Sequence[Crop | str | tuple[int, int, int, int]] | None


@dataclass(frozen=True)
class Region:
    """A picture, or a part of one, that holds a line."""

    grey: np.ndarray
    expectation: Expectation = Expectation()  # noqa: RUF009 (it is frozen)
    single: bool = False


class NumberReader:
    """A line network with its alphabet. One reader can serve many threads at once.

    `recipe` records how the network was trained, and `calibration` turns its probabilities into confidences.
    """

    def __init__(
        self,
        network: Network,
        alphabet: str,
        *,
        levelling: Levelling | None = None,
        calibration: Calibration | None = None,
        min_confidence: float = MIN_CONFIDENCE,
        recipe: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(alphabet, str) or not alphabet or len(set(alphabet) - {BREAK}) != len(alphabet):
            raise DigitryError(f"the alphabet must be text that has each character once, not {alphabet!r}")
        self.network, self.alphabet, self.layout = network, alphabet, Layout(alphabet)
        self.levelling, self.calibration = levelling or Levelling(), calibration or Calibration()
        self.min_confidence = checked_confidence(min_confidence)
        self.recipe = dict(recipe or {})
        self.history: History | None = None
        for width in (32, 48):
            if network.cost((HEIGHT, width, 1)).output_shape != (1, width // STRIDE, self.layout.outputs):
                raise DigitryError(f"the network does not give {self.layout.outputs} outputs a frame")

    def __repr__(self) -> str:
        return f"<NumberReader of {self.alphabet}>"

    def read(self, image: Picture, **options: Any) -> Reading:
        """Read a path, bytes, a PIL image or an array. The options are those of `read_many`."""
        return self.read_many([image], **{"threads": 1, **options})[0]

    def read_many(
        self,
        images: Iterable[Picture],
        *,
        crop: Crops = None,
        rotate: float = 0,
        pattern: str | None = None,
        decimals: int | None = None,
        minimum: float | None = None,
        maximum: float | None = None,
        single: bool = False,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> list[Reading]:
        """Read the number in each picture. `threads` are the network's; see `digitry.batch` for many files.

        The picture is first turned clockwise by `rotate` degrees. `crop` is then a region to search, or a
        list of them: a `Crop`, four numbers, or `"NAME=X,Y,W,H:PATTERN"`.

        `pattern`, `minimum` and `maximum` steer the reading towards what they allow, and make it unsure if
        the picture plainly shows something else. `decimals` puts in the point that a meter does not show. Any
        of these, or `single`, takes the picture for one number however wide its gaps.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise DigitryError("read_many takes a list of pictures; call read for one")
        line = self.min_confidence if min_confidence is None else checked_confidence(min_confidence)
        voter = Voter(self.calibration, line, is_decimal(self.alphabet))
        general, crops, angle = (
            Expectation(pattern, decimals, minimum, maximum),
            _crops(crop),
            checked_angle(rotate),
        )
        expectations = [crop.expectation(general) for crop in crops] or [general]
        for expectation in expectations:
            expectation.check(self.alphabet)

        readings = []
        for greys in _batches(turn(load_image(image), angle) for image in images):
            places = [
                (grey, expectation, crop, crop.within(grey.shape) if crop else (0, 0, *grey.shape[::-1]))
                for grey in greys
                for crop, expectation in itertools.zip_longest(crops, expectations)
            ]
            regions = [
                Region(grey[top:bottom, left:right], expectation, single or bool(expectation))
                for grey, expectation, _, (left, top, right, bottom) in places
            ]
            found = (
                _placed(voter.numbers(looks, expectation), crop, bounds)
                for looks, (_, expectation, crop, bounds) in zip(
                    self.examine(regions, threads), places, strict=True
                )
            )
            for _ in greys:
                readings.append(Reading(tuple(itertools.chain(*itertools.islice(found, len(expectations))))))
        return readings

    def examine(self, regions: Sequence[Region], threads: int | None = None) -> list[list[Look]]:
        """For each region, the looks that get a vote. Each round takes the views of all regions together."""
        courses = [examine(region.grey) for region in regions]
        wanted = {number: next(course) for number, course in enumerate(courses)}
        final: list[list[Look]] = [[] for _ in regions]
        while wanted:
            requests = [
                (regions[number], window.narrowed(WIDEST))
                for number, windows in wanted.items()
                for window in windows
            ]
            looks, asked, wanted = iter(self._look(requests, threads)), wanted, {}
            for number, windows in asked.items():
                try:
                    wanted[number] = courses[number].send([next(looks) for _ in windows])
                except StopIteration as end:
                    final[number] = end.value
        return final

    def _look(self, requests: Sequence[tuple[Region, Window]], threads: int | None) -> list[Look]:
        by_width = defaultdict(list)
        for number, (_, window) in enumerate(requests):
            by_width[padded_width(window.columns)].append(number)
        looks = {}
        for width, numbers in by_width.items():
            views = np.zeros((len(numbers), HEIGHT, width, 1), np.float32)
            for view, number in zip(views, numbers, strict=True):
                region, window = requests[number]
                view[:, : window.columns, 0] = self.levelling(cut(region.grey, window))
                if window.inverse:
                    view *= -1
            outputs = self.network.predict(views, threads=threads)[:, 0]
            if not np.isfinite(outputs).all():
                raise DigitryError("the model is damaged: its scores are not finite")
            layout = self.layout
            frames = zip(layout.chances(outputs), layout.rolls(outputs), *layout.band(outputs), strict=True)
            for number, (chances, rolls, middles, heights) in zip(numbers, frames, strict=True):
                region, window = requests[number]
                spellings = decode(chances, rolls, layout, region.expectation, region.single)
                looks[number] = Look(window, spellings, middles, heights)
        return [looks[number] for number in range(len(requests))]

    def metadata(self) -> dict[str, Any]:
        """All but the weights, as JSON data."""
        return {
            "network": self.network.describe(),
            "alphabet": self.alphabet,
            "preprocessing": {**PREPROCESSING, "levelling": asdict(self.levelling)},
            "calibration": asdict(self.calibration),
            "min_confidence": self.min_confidence,
            "recipe": self.recipe,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file, which `digitry.load` opens."""
        write_model(path, "reader", self.metadata(), self.network.tensors())

    @classmethod
    def restore(cls, stored: StoredModel) -> "NumberReader":
        settings = stored.metadata
        preprocessing = dict(settings["preprocessing"])
        levelling = preprocessing.pop("levelling", None)
        if preprocessing != PREPROCESSING:
            raise DigitryError(f"needs the preprocessing {preprocessing}; upgrade digitry")
        return cls(
            Network.restore(settings["network"], stored.tensors),
            settings["alphabet"],
            levelling=Levelling(**levelling),
            calibration=Calibration(**settings["calibration"]),
            min_confidence=settings["min_confidence"],
            recipe=settings["recipe"],
        )


def read(image: Picture, *, model: ModelName | NumberReader = "numbers", **options: Any) -> Reading:
    """Read the number in a path, bytes, a PIL image or an array.

    The options are `crop`, `rotate`, `pattern`, `decimals`, `minimum`, `maximum`, `single` and
    `min_confidence`, as `NumberReader.read_many` describes them.
    """
    return resolve(model, NumberReader).read(image, **options)


def _crops(given: Any) -> list[Crop]:
    if given is None:
        return []
    several = isinstance(given, list | tuple) and all(
        isinstance(crop, Crop | str | list | tuple) for crop in given
    )
    crops = [Crop.of(crop) for crop in (given if several else [given])]
    names = [crop.name for crop in crops if crop.name is not None]
    if len(set(names)) < len(names):
        raise DigitryError(f"crop: each needs a name of its own, and these are {', '.join(names)}")
    return crops


def _batches(greys: Iterable[np.ndarray]) -> Iterable[list[np.ndarray]]:
    batch, pixels = [], 0
    for grey in greys:
        batch.append(grey)
        pixels += grey.size
        if len(batch) == BATCH or pixels >= BATCH_PIXELS:
            yield batch
            batch, pixels = [], 0
    if batch:
        yield batch


def _placed(numbers: list[Number], crop: Crop | None, bounds: tuple[int, ...]) -> list[Number]:
    """The numbers of a region with their crop's name, and their boxes in the picture's pixels."""
    left, top, right, bottom = bounds
    if crop and not numbers:
        return [
            Number(
                "",
                None,
                0.0,
                False,
                (),
                ((left, top), (right, top), (right, bottom), (left, bottom)),
                crop.name,
            )
        ]

    def moved(box: Box) -> Box:
        return tuple(
            [(round(min(max(x + left, left), right)), round(min(max(y + top, top), bottom))) for x, y in box]
        )

    return [
        replace(
            number,
            characters=tuple(
                [replace(character, box=moved(character.box)) for character in number.characters]
            ),
            box=moved(number.box),
            name=crop.name if crop else None,
        )
        for number in numbers
    ]
