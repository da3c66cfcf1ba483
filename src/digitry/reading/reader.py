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
from digitry.reading.boxes import placed_box
from digitry.reading.choosing import PageReading, Wish, read_pictures
from digitry.reading.classifier import checked_confidence
from digitry.reading.crops import Crop, checked_angle, turn
from digitry.reading.decoder import decode, have_rolled
from digitry.reading.finding import Effort, Finder
from digitry.reading.frames import BREAK, DIGITS, SIGNS, Layout
from digitry.reading.looks import Look, examine
from digitry.reading.models import ModelName, resolve
from digitry.reading.patterns import Expectation, is_decimal
from digitry.reading.results import Character, Number, Reading
from digitry.reading.voting import Calibration, Voter
from digitry.store.model_file import StoredModel, write_model

MIN_CONFIDENCE = 0.7
PREPROCESSING = {"version": 1, "height": HEIGHT, "stride": STRIDE}
WIDEST = 2048
"""The most columns of a view."""
# Pictures are read together, until there are this many or they have this many pixels.
BATCH, BATCH_PIXELS = 64, 8_000_000
HOPELESS = 0.3
"""A tentative picture whose first look is less certain than this gets no other."""
ANYTHING = Expectation()

Crops = Crop | str | tuple[int, int, int, int] | Sequence[Crop | str | tuple[int, int, int, int]] | None


@dataclass(frozen=True)
class Region:
    """A picture, or a part of one, that holds a line."""

    grey: np.ndarray
    expectation: Expectation = ANYTHING
    single: bool = False
    effort: Effort = Effort.FULL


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
        return self.read_many([image], **options)[0]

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
        largest: bool = False,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> list[Reading]:
        """Read every number in each crop, page or photo. `threads` limits the cores used.

        The picture is first turned clockwise by `rotate` degrees. `crop` is then a region to search, or a
        list of them: a `Crop`, four numbers, or `"NAME=X,Y,W,H:PATTERN"`.

        `pattern`, `minimum` and `maximum` choose among the numbers and steer their reading. If the picture
        plainly shows none that they allow, the result is unsure. `decimals` puts in the point that a meter
        does not show. Any of these, or `single`, takes a tight crop for one number however wide its gaps.
        `largest` and `single` keep only the most prominent number.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise DigitryError("read_many takes a list of pictures; call read for one")
        finder, crops, angle = self.finder(min_confidence, threads), _crops(crop), checked_angle(rotate)
        general = Expectation(pattern, decimals, minimum, maximum)
        expectations = [crop.expectation(general) for crop in crops] or [general]
        for expectation in expectations:
            expectation.check(self.alphabet)

        readings = []
        for greys in _batches(turn(load_image(image), angle) for image in images):
            by_crop = [
                _read_within(finder, greys, crop, Wish(expectation, single, largest))
                for crop, expectation in itertools.zip_longest(crops, expectations)
            ]
            readings += [
                own[0] if len(own) == 1 else Reading(tuple(itertools.chain(*(part.numbers for part in own))))
                for own in zip(*by_crop, strict=True)
            ]
        return readings

    def finder(self, min_confidence: float | None = None, threads: int | None = None) -> Finder:
        """This reader as the last stage of finding numbers."""
        line = self.min_confidence if min_confidence is None else checked_confidence(min_confidence)
        voter = Voter(self.calibration, line, is_decimal(self.alphabet))

        def read_lines(
            greys: Sequence[np.ndarray],
            expectation: Expectation = ANYTHING,
            single: bool = False,
            effort: Effort = Effort.FULL,
        ) -> list[list[Number]]:
            regions = [Region(grey, expectation, single, effort) for grey in greys]
            batches = (regions[first : first + BATCH] for first in range(0, len(regions), BATCH))
            return [
                voter.numbers(looks, expectation)
                for batch in batches
                for looks in self.examine(batch, threads)
            ]

        general = self.alphabet == DIGITS + SIGNS and not {"pictures", "from"} & self.recipe.keys()
        return Finder(read_lines, line, set(self.alphabet) <= set(DIGITS + SIGNS), general, threads)

    def examine(self, regions: Sequence[Region], threads: int | None = None) -> list[list[Look]]:
        """For each region, the looks that get a vote. Each round takes the views of all regions together."""
        courses = [examine(region.grey) for region in regions]
        wanted = {number: next(course) for number, course in enumerate(courses)}
        final: list[list[Look]] = [[] for _ in regions]
        first = True
        while wanted:
            requests = [
                (regions[number], window.narrowed(WIDEST))
                for number, windows in wanted.items()
                for window in windows
            ]
            looks, asked, wanted = iter(self._look(requests, threads)), wanted, {}
            for number, windows in asked.items():
                own = [next(looks) for _ in windows]
                effort = regions[number].effort if first else Effort.FULL
                if effort is Effort.TENTATIVE and not _promising(own[0]):
                    continue
                if effort is Effort.GLANCE or (effort is Effort.TENTATIVE and own[0].certainty < HOPELESS):
                    final[number] = own
                    continue
                try:
                    wanted[number] = courses[number].send(own)
                except StopIteration as end:
                    final[number] = end.value
            first = False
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
            chances, rolls, (middles, heights) = (
                layout.chances(outputs),
                layout.rolls(outputs),
                layout.band(outputs),
            )
            for place, (number, rolled) in enumerate(
                zip(numbers, have_rolled(chances, rolls, layout), strict=True)
            ):
                region, window = requests[number]
                wheels = rolls[place] if rolled else None
                spellings = decode(chances[place], wheels, layout, region.expectation, region.single)
                looks[number] = Look(window, spellings, middles[place], heights[place])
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
    """Read every number in a path, bytes, a PIL image or an array.

    The options are `crop`, `rotate`, `pattern`, `decimals`, `minimum`, `maximum`, `single`, `largest` and
    `min_confidence`, as `NumberReader.read_many` describes them.
    """
    return resolve(model, NumberReader).read(image, **options)


def _promising(look: Look) -> bool:
    text, spelling = look.best
    return bool(text) and spelling.probability ** (1 / len(text)) > 0.55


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


def _read_within(finder: Finder, greys: list[np.ndarray], crop: Crop | None, wish: Wish) -> list[Reading]:
    """What one crop of each picture holds, with the crop's name, and with boxes in the picture's pixels."""
    regions = [crop.within(grey.shape) if crop else (0, 0, *grey.shape[::-1]) for grey in greys]
    parts = [
        grey[top:bottom, left:right] for grey, (left, top, right, bottom) in zip(greys, regions, strict=True)
    ]
    readings: list[Reading] = []
    for (lines, scene), region in zip(read_pictures(finder, parts, wish), regions, strict=True):
        numbers = [_placed(number, region, crop.name if crop else None) for line in lines for number in line]
        if crop and not numbers:
            left, top, right, bottom = region
            box = ((left, top), (right, top), (right, bottom), (left, bottom))
            readings.append(Reading((Number("", None, 0.0, False, (), box, crop.name),)))
        elif scene and not crop and not wish.choosy:
            readings.append(PageReading(tuple(numbers), tuple(map(len, lines))))
        else:
            readings.append(Reading(tuple(numbers)))
    return readings


def _placed(number: Number, region: tuple[int, ...], name: str | None) -> Number:
    characters = [
        Character(own.text, own.confidence, placed_box(own.box, region)) for own in number.characters
    ]
    return replace(number, characters=tuple(characters), box=placed_box(number.box, region), name=name)
