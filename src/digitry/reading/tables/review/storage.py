"""The pages and the steps that can be undone, in SQLite.

A step keeps the other state of all that it changed. So undoing it and redoing it are the same swap.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from digitry.errors import DigitryError
from digitry.reading.tables.review.samples import Files, Samples
from digitry.reading.tables.review.sheets import Sheet

VERSION = 2
SCHEMA = (
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, number INTEGER, source TEXT, digest TEXT,
        alphabet TEXT, width INTEGER, height INTEGER, error TEXT, outline TEXT, sheets BLOB
    )""",
    "CREATE TABLE pictures (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, thumbnail, picture)",
    """CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, label TEXT, place TEXT, undone INTEGER DEFAULT 0
    )""",
    """CREATE TABLE states (
        step INTEGER REFERENCES steps ON DELETE CASCADE, page INTEGER, sample TEXT, outline TEXT, content BLOB
    )""",
    "CREATE INDEX pages_by_name ON pages (name)",
    "CREATE INDEX states_by_step ON states (step)",
    "CREATE INDEX states_by_page ON states (page)",
    f"PRAGMA user_version = {VERSION}",
)
STEPS, STEP_SECONDS = 500, 7 * 24 * 3600

Sheets = tuple[Sheet, ...]


class StorageError(DigitryError):
    """The disk or the database failed. The same call may work later."""


class Conflict(DigitryError):
    """The desk is no longer as the caller saw it. Nothing was changed."""


class Origin(NamedTuple):
    """What is known of a page that no edit changes."""

    name: str
    """Its file's, with a number in brackets if another file had that name."""
    number: int | None
    """In a file of several pages, from 1."""
    source: str = ""
    """A digest of the file."""
    digest: str = ""
    """A digest of the pixels."""
    alphabet: str = ""
    width: int = 0
    height: int = 0
    error: str | None = None
    """Why it could not be read."""

    @property
    def title(self) -> str:
        return self.name + f", page {self.number}" * bool(self.number)


@dataclass(frozen=True)
class Page:
    id: int
    origin: Origin
    sheets: Sheets


class Outline(NamedTuple):
    """All that a list of pages needs of a table."""

    rows: list[list[str]]
    """As in the CSV."""
    headings: list[str]
    header_rows: int
    named: bool
    doubts: list[str]
    doubtful: int
    answered: int

    @classmethod
    def of(cls, sheet: Sheet) -> "Outline":
        table = sheet.bare
        counts = len(list(sheet.doubtful())), sum(slot.answered for slot in sheet.slots)
        return cls(
            table.marked_rows, table.headings, table.header_rows, any(table.names), [*table.doubts], *counts
        )


class State(NamedTuple):
    """A page's tables as they are kept."""

    outline: str | None
    sheets: bytes | None

    @classmethod
    def of(cls, sheets: Sheets) -> "State":
        content = json.dumps([sheet.to_json() for sheet in sheets]).encode()
        return cls(json.dumps(list(map(Outline.of, sheets))), zlib.compress(content, 1))


REMOVED = State(None, None)
"""Such a page stays for as long as a step could bring it back."""


class Listing(NamedTuple):
    id: int
    origin: Origin
    tables: list[Outline]


class Step(NamedTuple):
    id: int
    label: str
    place: list[int] | None
    """Where it was done, as the fields of a `Place`."""


ORIGIN = ", ".join(Origin._fields)


class Storage:
    """One transaction."""

    def __init__(self, database: sqlite3.Connection, samples: Samples) -> None:
        self.run, self._samples = database.execute, samples

    @classmethod
    @contextmanager
    def open(cls, file: Path, samples: Samples, writing: bool) -> Iterator["Storage"]:
        """Writers wait for one another, in this process and in others."""
        try:
            with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as database, database:
                database.execute("PRAGMA foreign_keys = ON")
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield cls(database, samples)
        except sqlite3.OperationalError as error:
            raise StorageError(f"{file}: cannot be used: {error}") from error
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{file}: is damaged ({error}); move it away to start anew") from error

    def create(self) -> None:
        for statement in SCHEMA:
            self.run(statement)

    def origins(self) -> dict[int, Origin]:
        """In the order in which their files came."""
        order = "min(id) OVER (PARTITION BY name), number"
        rows = self.run(f"SELECT id, {ORIGIN} FROM pages WHERE outline IS NOT NULL ORDER BY {order}")
        return {number: Origin(*origin) for number, *origin in rows}

    def listings(self) -> list[Listing]:
        outlines = dict(self.run("SELECT id, outline FROM pages"))
        return [
            Listing(number, origin, [Outline(*table) for table in json.loads(outlines[number])])
            for number, origin in self.origins().items()
        ]

    def page(self, page: int) -> Page:
        *origin, sheets = self._one(
            f"SELECT {ORIGIN}, sheets FROM pages WHERE id = ? AND outline IS NOT NULL", page
        )
        return Page(page, Origin(*origin), tuple(map(Sheet.from_json, json.loads(zlib.decompress(sheets)))))

    def picture(self, page: int, small: bool = False) -> bytes:
        return self._one(f"SELECT {'thumbnail' if small else 'picture'} FROM pictures WHERE page = ?", page)[
            0
        ]

    def _one(self, query: str, page: int) -> tuple[Any, ...]:
        if (row := self.run(query, [page]).fetchone()) is None:
            raise Conflict("that page is no longer on the desk")
        return row

    def free_name(self, name: str, source: str) -> str:
        """The name that this file has here, or else one that no other file has."""
        taken = dict(self.run("SELECT name, source FROM pages WHERE outline IS NOT NULL"))
        names = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
        return next(own for own in names if taken.get(own, source) == source)

    def insert(self, origin: Origin, sheets: Sheets, pictures: tuple[bytes, bytes] | None) -> int:
        """`pictures` are the thumbnail and the picture."""
        values = [*origin, *State.of(sheets)]
        marks = ", ".join("?" * len(values))
        page = self.run(f"INSERT INTO pages ({ORIGIN}, outline, sheets) VALUES ({marks})", values).lastrowid
        if pictures:
            self.run("INSERT INTO pictures VALUES (?, ?, ?)", [page, *pictures])
        assert page is not None
        return page

    def change(
        self, label: str, place: tuple[int, ...] | None, pages: Mapping[int, State], files: Files
    ) -> None:
        """Take one step."""
        self.run("DELETE FROM steps WHERE undone")
        values = time.time(), label, json.dumps(place)
        step = self.run("INSERT INTO steps (time, label, place) VALUES (?, ?, ?)", values).lastrowid
        self._swap(step, pages, files)
        self.forget()

    def steps(self) -> tuple[Step | None, Step | None]:
        """The one to undo next, and the one to redo."""
        return self._step("NOT undone ORDER BY id DESC"), self._step("undone ORDER BY id")

    def _step(self, choice: str) -> Step | None:
        found = self.run(f"SELECT id, label, place FROM steps WHERE {choice} LIMIT 1").fetchone()
        return found and Step(found[0], found[1], json.loads(found[2]))

    def reverse(self, step: int) -> None:
        states = self.run(
            "SELECT page, sample, outline, content FROM states WHERE step = ?", [step]
        ).fetchall()
        self.run("DELETE FROM states WHERE step = ?", [step])
        self.run("UPDATE steps SET undone = NOT undone WHERE id = ?", [step])
        pages = {page: State(*state) for page, _, *state in states if page}
        self._swap(step, pages, {sample: content for _, sample, _, content in states if sample})

    def forget(self) -> None:
        """Let go of old steps, and of the removed pages that only they held."""
        newest = "SELECT id FROM steps ORDER BY id DESC LIMIT ?"
        self.run(
            f"DELETE FROM steps WHERE time < ? OR id NOT IN ({newest})", [time.time() - STEP_SECONDS, STEPS]
        )
        held = "SELECT 1 FROM states WHERE page = pages.id"
        self.run(f"DELETE FROM pages WHERE outline IS NULL AND NOT EXISTS ({held})")

    def _swap(self, step: int | None, pages: Mapping[int, State], files: Files) -> None:
        for page, state in pages.items():
            self.run(
                "INSERT INTO states SELECT ?, id, NULL, outline, sheets FROM pages WHERE id = ?", [step, page]
            )
            self._keep_apart(page, step)
            self.run("UPDATE pages SET outline = ?, sheets = ? WHERE id = ?", [*state, page])
        for sample, content in self._samples.swap(files).items():
            self.run("INSERT INTO states VALUES (?, NULL, ?, NULL, ?)", [step, sample, content])

    def _keep_apart(self, page: int, step: int | None) -> None:
        """A removed page that comes back may find its name taken, even by a new reading of itself."""
        query = """
            SELECT own.name, own.source FROM pages own JOIN pages other USING (name)
            WHERE own.id = ? AND own.outline IS NULL AND other.outline IS NOT NULL
            AND (other.source != own.source OR other.number IS own.number)
        """
        if found := self.run(query, [page]).fetchone():
            source = f"{found[1]}.{step}"
            values = self.free_name(found[0], source), source, page
            self.run("UPDATE pages SET name = ?, source = ? WHERE id = ?", values)
