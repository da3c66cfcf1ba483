"""Where the boxes lie in each frame, and the references that say so."""

import io
import json
import logging
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from digitry.files import write_file
from digitry.reading.crops import Crop, turning
from digitry.reading.dial import Dial
from digitry.watching.alignment import Reference, Sketch, corners_of, sketch, square

log = logging.getLogger(__name__)

DARK = 40
"""A frame is dark if none of its small copy is brighter."""
BLURRED = 0.25
"""With less of the reference's finest detail, a frame is blurred."""
OUTSIDE = 0.25
"""A box may reach out of the frame by this share of its shorter side more than it did in the reference."""
PASSING = 5
"""So many strange frames in a row are not read. Searching them for numbers takes much time and memory."""
NEW_LOOK, NEW_LOOK_SECONDS = 5, 300
"""The scene has changed once so many further ones, over so long, read well where the boxes last were."""
FILES = ("reference.png", "reference-latest.png")
TOO_DARK, TOO_BLURRED = "the frame is dark", "the frame is blurred"
STRANGE, CUT_OFF = (
    "the frame is very blurred, or shows something else",
    "the display is partly out of the frame",
)


class Placed(NamedTuple):
    """The matrix from a frame to the upright picture, and what is wrong with the frame, if anything."""

    matrix: np.ndarray
    fault: str | None


class View:
    """Call `place` for each frame, and then `learn` with whether it read well.

    The first frame that does becomes the reference, and is kept in `folder`. If the scene changes for good,
    as with a new meter or a lamp, a second reference is kept beside it.
    """

    def __init__(
        self, crops: Sequence[Crop], dials: Sequence[Dial], degrees: float, folder: Path | None
    ) -> None:
        self._crops, self._dials, self._degrees, self._folder = crops, dials, degrees, folder
        self._boxes = [*crops, *(dial.crop for dial in dials)]
        self._settings = [degrees, *(list(map(int, astuple(box)[:4])) for box in self._boxes)]
        self.shape = (0, 0)
        """Of the upright picture."""
        self._references: list[Reference] = []
        self._placement, self._settled, self._strangers, self._since = np.eye(3), False, 0, 0.0
        self._legible = 0
        self._seen: Sketch | None = None
        self._fault: str | None = None

    def begin(self, picture: np.ndarray) -> None:
        """Take `picture` for the one in which the boxes were given."""
        matrix, self.shape = turning(picture.shape, self._degrees)
        for crop in self._crops:
            crop.within(self.shape)
        for dial in self._dials:
            dial.check(self.shape)
        self._seen = sketch(picture)
        self._placement = self._seen.shrink @ np.linalg.inv(square(matrix))
        self._references = [Reference(self._seen, self._placement, self._crops)]

    def place(self, picture: np.ndarray) -> Placed:
        seen = self._seen = sketch(picture)
        self._fault = TOO_DARK if cv2.blur(seen.grey, (3, 3)).max() < DARK else None
        if not self._boxes:
            matrix, self.shape = turning(picture.shape, self._degrees)
            return Placed(square(matrix), self._fault)
        if self._references and not self._fault:
            self._fault = self._follow(seen)
        useless = not self._references or self._references[0].plain or self._fault == STRANGE
        if useless and not self._settled:
            self.begin(picture)
            self._fault = None if self._fault == STRANGE else self._fault
        return Placed(np.linalg.inv(self._placement) @ seen.shrink, self._fault)

    @property
    def worth_reading(self) -> bool:
        return self._fault is None or (self._fault in (STRANGE, TOO_BLURRED) and self._strangers >= PASSING)

    def _follow(self, seen: Sketch) -> str | None:
        fault = STRANGE
        # A plain reference matches anything, so it is the last resort.
        for reference in sorted(self._references, key=lambda each: each.plain):
            match = reference.find(seen, self._placement)
            if match and match.sharpness >= BLURRED:
                self._placement = match.placement
                allowed = _beyond(self._boxes, reference.placement, reference.sketch) + OUTSIDE
                return CUT_OFF if (_beyond(self._boxes, match.placement, seen) > allowed).any() else None
            if reference.mostly_same(seen, self._placement):
                return None
            fault = TOO_BLURRED if match else fault
        return fault

    def learn(self, time: float, legible: bool) -> None:
        """`legible` is whether the last frame's reading was sure, whatever was wrong with the frame."""
        if self._fault not in (STRANGE, TOO_BLURRED):
            self._strangers = 0
            if legible and self._boxes and not self._settled and not self._fault:
                self._references, self._settled = [], True
                self._adopt()
            return
        if not self._strangers:
            self._since, self._legible = time, 0
        self._strangers, self._legible = self._strangers + 1, self._legible + legible
        if legible and self._legible >= NEW_LOOK and abs(time - self._since) >= NEW_LOOK_SECONDS:
            log.info("The scene has changed for good. Frames are now aligned to its new look too.")
            self._references, self._strangers = self._references[:1], 0
            self._adopt()

    def _adopt(self) -> None:
        assert self._seen is not None
        self._references.append(Reference(self._seen, self._placement, self._crops))
        if self._folder is None:
            return
        notes, content = PngImagePlugin.PngInfo(), io.BytesIO()
        about = {"settings": self._settings, "shape": self.shape, "placement": self._placement.tolist()}
        notes.add_text("digitry", json.dumps(about))
        Image.fromarray(self._seen.grey).save(content, "PNG", pnginfo=notes)
        for stale in FILES[len(self._references) :]:
            (self._folder / stale).unlink(missing_ok=True)
        write_file(self._folder / FILES[len(self._references) - 1], content.getvalue())

    def restore(self, given: bool, afresh: bool) -> None:
        """Keep to a picture that was `given` to begin with, or else take up an earlier run's references."""
        self._settled = given
        for name in () if given or afresh else FILES:
            if self._folder is None or not (self._folder / name).exists():
                return
            try:
                with Image.open(self._folder / name, formats=["PNG"]) as image:
                    about, grey = json.loads(image.info["digitry"]), np.asarray(image.convert("L"))
                placement = np.array(about["placement"], float).reshape(3, 3)
                if about["settings"] != self._settings:
                    return log.info("The boxes have been changed, so a new reference is taken.")
                self.shape = (int(about["shape"][0]), int(about["shape"][1]))
            except (OSError, ValueError, LookupError, TypeError, SyntaxError):
                return log.warning(f"{self._folder / name}: is damaged, so a new reference is taken")
            self._references.append(Reference(sketch(grey), placement, self._crops))
            self._placement, self._settled = placement, True


def _beyond(boxes: Sequence[Crop], placement: np.ndarray, seen: Sketch) -> np.ndarray:
    """How far each box reaches out of a frame, as a share of its shorter side."""
    corners = np.array([corners_of(box, placement) for box in boxes])
    reach = np.maximum(-corners, corners - seen.grey.shape[::-1]).max((1, 2)).clip(0)
    return reach / np.hypot(*placement[0, :2]) / [min(box.width, box.height) for box in boxes]
