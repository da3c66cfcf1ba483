"""The queue of unsure cells, in SQLite, and the data set that their corrections make."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.imaging.folders import find_pictures
from digitry.imaging.grey import Grey
from digitry.reading.boxes import points
from digitry.reading.detect import pyramid
from digitry.reading.tables.ink import cut_cell
from digitry.reading.tables.results import Table
from digitry.store.trees import class_folder
from digitry.studio import limits
from digitry.studio.pixels import data_url, encode, preview
from digitry.studio.refusals import Refusal
from digitry.studio.sheets import revised

SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT UNIQUE, name TEXT, page INTEGER,
    width INTEGER, height INTEGER, rows INTEGER, columns INTEGER, alphabet TEXT, result TEXT, picture BLOB
);
CREATE TABLE IF NOT EXISTS doubts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, page_id INTEGER REFERENCES pages ON DELETE CASCADE,
    row INTEGER, column INTEGER, guess TEXT, confidence REAL, box TEXT, answer TEXT, crop BLOB
);
CREATE INDEX IF NOT EXISTS doubts_by_page ON doubts (page_id, answer);
"""
DOUBT = """
SELECT doubts.*, digest, name, page, width, height, alphabet FROM doubts JOIN pages ON pages.id = page_id
"""
PICTURE_SIDE = 1400


class Review:
    """Corrections outlive their pages: each is a picture in `corrections/LABEL/`, as `--data` reads them."""

    def __init__(self, folder: Path) -> None:
        self.file, self.corrections = folder / "review.sqlite", folder / "corrections"
        self._lock = threading.Lock()
        try:
            with self._database() as database:
                database.executescript(SCHEMA)
        except sqlite3.DatabaseError as error:
            raise DigitryError(f"{self.file}: {error}; move it away to start a new queue") from error

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._lock, closing(sqlite3.connect(self.file)) as database, database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            yield database

    def add(
        self, name: str, page: int | None, grey: Grey, table: Table, alphabet: str, number: int = 0
    ) -> bool:
        """Queue the unsure cells of the table with this `number` on a page. False if it is here already."""
        height, width = grey.shape
        digest = hashlib.sha256(grey.tobytes()).hexdigest()[:16] + f".{number}" * bool(number)
        described = (digest, name, page, width, height)
        read = (*table.shape, alphabet, json.dumps(table.to_dict()))
        levels = pyramid(grey)
        doubts = [
            (
                row,
                column,
                cell.text,
                cell.confidence,
                json.dumps(cell.box),
                encode(cut_cell(levels, points(cell.box))),
            )
            for row, cells in enumerate(table.cells)
            for column, cell in enumerate(cells)
            if not cell.sure
        ]
        picture = preview(Image.fromarray(grey), PICTURE_SIDE)
        with self._database() as database:
            if database.execute("SELECT 1 FROM pages WHERE digest = ?", described[:1]).fetchone():
                return False
            if database.execute("SELECT count(*) FROM pages").fetchone()[0] >= limits.PAGES:
                raise Refusal(409, f"the queue holds up to {limits.PAGES:,} pages; download and remove some")
            added = database.execute(
                "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*described, *read, picture)
            )
            database.executemany(
                "INSERT INTO doubts VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?)",
                [(added.lastrowid, *doubt) for doubt in doubts],
            )
        return True

    def pages(self) -> list[dict[str, Any]]:
        query = """
            SELECT pages.id, name, page, rows, columns, count(page_id) AS doubts, count(answer) AS answered
            FROM pages LEFT JOIN doubts ON page_id = pages.id GROUP BY pages.id
        """
        with self._database() as database:
            return list(map(dict, database.execute(query)))

    def picture(self, page_id: int) -> bytes:
        with self._database() as database:
            return _one(database.execute("SELECT picture FROM pages WHERE id = ?", [page_id]), "page")[0]

    def remove(self, page_id: int | None = None) -> None:
        """Take a page, or every page, out of the queue."""
        with self._database() as database:
            database.execute("DELETE FROM pages WHERE id = coalesce(?, id)", [page_id])

    def following(self, after: int) -> dict[str, Any] | None:
        """The next cell with no answer. After the last come those that were skipped."""
        query = "SELECT id FROM doubts WHERE answer IS NULL ORDER BY id <= ?, id LIMIT 1"
        return self._doubt(query, after)

    def preceding(self, before: int) -> dict[str, Any] | None:
        return self._doubt("SELECT max(id) FROM doubts WHERE id < ?", before)

    def _doubt(self, query: str, number: int) -> dict[str, Any] | None:
        with self._database() as database:
            found = database.execute(f"{DOUBT} WHERE doubts.id = ({query})", [number]).fetchone()
        return found and {**found, "box": json.loads(found["box"]), "crop": data_url(found["crop"])}

    def answer(self, doubt_id: int, text: str) -> str:
        """Put `text` in the cell, and keep its picture as a sample, in place of any earlier one.

        Returns the characters that the reader does not know. With any, there is no sample, since one such
        label would make the whole data set unfit to tune on.
        """
        label = "".join(text.split())
        with self._database() as database:
            doubt = _one(database.execute(f"{DOUBT} WHERE doubts.id = ?", [doubt_id]), "cell")
            strange = "".join(dict.fromkeys(sign for sign in label if sign not in doubt["alphabet"]))
            name = f"{doubt['digest']}-{doubt['row'] + 1}-{doubt['column'] + 1}.png"
            stale = set(self.corrections.glob(f"*/{name}"))
            if not strange:  # A folder needs a name, so "no number" is the label of one space.
                sample = self.corrections / class_folder(label or " ", list(doubt["alphabet"])) / name
                sample.parent.mkdir(parents=True, exist_ok=True)
                write_file(sample, doubt["crop"])
                stale.discard(sample)
            for file in stale:
                file.unlink()
                if not any(file.parent.iterdir()):
                    file.parent.rmdir()
            database.execute("UPDATE doubts SET answer = ? WHERE id = ?", [text.strip(), doubt_id])
        return strange

    def samples(self) -> int:
        return sum(1 for _ in find_pictures(str(self.corrections))) if self.corrections.is_dir() else 0

    def tables(self) -> Iterator[tuple[str, int | None, Table]]:
        """Each page's name, number and table, with the answers put in."""
        for page in self.pages():
            with self._database() as database:
                found = database.execute("SELECT result FROM pages WHERE id = ?", [page["id"]])
                (result,) = _one(found, "page")
                query = "SELECT row, column, answer FROM doubts WHERE page_id = ? AND answer IS NOT NULL"
                answers = {(row, column): text for row, column, text in database.execute(query, [page["id"]])}
            yield page["name"], page["page"], revised(json.loads(result), answers)


def _one(rows: sqlite3.Cursor, what: str) -> sqlite3.Row:
    if (row := rows.fetchone()) is None:
        raise Refusal(404, f"that {what} is no longer in the queue")
    return row
