"""From studio folder 1, whose database held a queue of unsure cells, to the desk's."""

import io
import json
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image

from digitry.reading.tables.results import Cell, Table
from digitry.reading.tables.review.pictures import SIDE, THUMBNAIL_SIDE, jpeg
from digitry.reading.tables.review.sheets import Sheet
from digitry.reading.tables.review.storage import Origin, Storage


def from_queue(storage: Storage) -> None:
    """The keys are the names that the samples have, so a new answer replaces the old one's."""
    storage.run("ALTER TABLE pages RENAME TO queued")
    storage.create()
    previous = Origin("", None)
    query = "SELECT id, digest, name, page, width, height, alphabet FROM queued ORDER BY id"
    for old, digest, name, number, width, height, alphabet in storage.run(query).fetchall():
        result, picture = storage.run("SELECT result, picture FROM queued WHERE id = ?", [old]).fetchone()
        doubts = storage.run(
            "SELECT row, column, answer, box, crop FROM doubts WHERE page_id = ?", [old]
        ).fetchall()
        answers = {(row, column): text for row, column, text, *_ in doubts if text is not None}
        cells = tuple(tuple(Cell(**cell) for cell in row) for row in json.loads(result)["cells"])
        sheet = Sheet.of(Table(cells).corrected(answers), digest)
        slots = [slot._replace(answered=(slot.row, slot.column) in answers) for slot in sheet.slots]
        # It did not say which pages were of one file: those that follow one another under one name.
        follows = name == previous.name and (number or 0) > (previous.number or number or 0)
        previous = Origin(
            name, number, previous.source if follows else digest, digest, alphabet, width, height
        )
        sharp = _sharpened(picture, width, height, ((json.loads(box), crop) for *_, box, crop in doubts))
        origin = previous._replace(name=storage.free_name(name, previous.source))
        storage.insert(origin, (sheet.with_slots(slots),), (jpeg(sharp, THUMBNAIL_SIDE), jpeg(sharp, SIDE)))
    storage.run("DROP TABLE doubts")
    storage.run("DROP TABLE queued")


def _sharpened(
    small: bytes, width: int, height: int, crops: Iterable[tuple[list[list[float]], bytes]]
) -> Image.Image:
    """It kept a small copy of the page, and each unsure cell at full size. These are put together."""
    scale = min(SIDE / max(width, height), 1)
    size = round(width * scale), round(height * scale)
    page = np.array(Image.open(io.BytesIO(small)).resize(size, Image.Resampling.BICUBIC))
    for box, content in crops:
        crop, corners = np.array(Image.open(io.BytesIO(content))), np.array(box, np.float32) * scale
        left, top, across, down = cv2.boundingRect(corners.clip(0))
        if (part := page[top : top + down, left : left + across]).size:
            own = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * crop.shape[::-1]
            source, target = (np.array([own, corners - (left, top)]) - 0.5).astype(np.float32)
            matrix = cv2.getPerspectiveTransform(source, target)
            part[:] = cv2.warpPerspective(
                crop, matrix, part.shape[::-1], part.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
    return Image.fromarray(page)
