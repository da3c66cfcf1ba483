"""`Review`: the pages of a folder, and all that a person does to them."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from digitry.errors import DigitryError
from digitry.files import naming_failures
from digitry.imaging.load import count_pages, load_colours, load_image, read_whole
from digitry.reading.reader import NumberReader
from digitry.reading.resolving import ModelName
from digitry.reading.tables.reader import TableReader, TextPage, load_page
from digitry.reading.tables.review.edits import Edit
from digitry.reading.tables.review.migration import from_queue
from digitry.reading.tables.review.pictures import SIDE, THUMBNAIL_SIDE, Eyes, Scan, jpeg
from digitry.reading.tables.review.samples import Cuts, Files, Samples, folder_for
from digitry.reading.tables.review.sheets import Place, Sheet, Slot
from digitry.reading.tables.review.storage import (
    REMOVED,
    VERSION,
    Conflict,
    Listing,
    Origin,
    Page,
    Sheets,
    State,
    Step,
    Storage,
)

logger = logging.getLogger("digitry")


class Added(NamedTuple):
    """The ids of a file's pages: those that are new, and those that were here already."""

    added: list[int]
    known: list[int]


class Answer(NamedTuple):
    key: str
    text: str
    was: str | None = None
    """The text that the person saw. If the cell has got another since, that one stands."""


class Review:
    """Each call is saved before it returns. Several threads and processes may share the folder.

    Each answer is also a picture in `corrections/LABEL/`, which `digitry train --data` reads.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.file, self.corrections = Path(folder, "review.sqlite"), Path(folder, "corrections")
        self.samples = Samples(self.corrections)
        self._scan = lru_cache(2)(self._new_scan)
        with naming_failures(Path(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
        with self._storage(writing=True) as storage:
            (version,) = storage.run("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise DigitryError(f"{self.file}: was made by a later digitry; upgrade to open it")
            if not version and storage.run("PRAGMA table_info(doubts)").fetchall():
                logger.info("Bringing %s up to date…", self.file)
                from_queue(storage)
            elif not version:
                storage.create()
            storage.forget()

    def _storage(self, writing: bool = False) -> AbstractContextManager[Storage]:
        return Storage.open(self.file, self.samples, writing)

    def _new_scan(self, page: int, width: int) -> Scan:
        return Scan(partial(self.picture, page), width)

    def add(self, file: str | os.PathLike[str] | bytes, name: str | None = None, **options: Any) -> Added:
        """Read every page of a picture, a PDF or a TIFF. A page with no table is kept too, to be named.

        The options are `model`, `word_model`, `min_confidence`, `threads`, and what `read_tables` is told of
        the numbers and the columns.
        """
        if refused := {"crop", "rotate"} & {option for option, value in options.items() if value is not None}:
            raise DigitryError(f"{min(refused)}: the desk takes whole pages, and turns them upright itself")
        name = name or ("page" if isinstance(file, bytes) else Path(file).name)
        content = file if isinstance(file, bytes) else read_whole(os.fspath(file), os.fspath(file))
        reader, count, outcome = TableReader.of(**options), count_pages(content, name), Added([], [])
        origin = Origin(name, None, _digest(content), alphabet=reader.reader.alphabet)
        for number in range(1, count + 1) if count and count > 1 else [None]:
            page, new = self._add_page(content, origin._replace(number=number), reader)
            (outcome.added if new else outcome.known).append(page)
        return outcome

    def _add_page(self, content: bytes, origin: Origin, reader: TableReader) -> tuple[int, bool]:
        source = content, origin.name, origin.number
        sheets, pictures = Sheets(), None
        try:
            loaded = load_page(*source)
            grey = load_image(*source) if isinstance(loaded, TextPage) else loaded
        except DigitryError as error:
            if origin.number is None:
                raise
            origin = origin._replace(error=str(error).removeprefix(f"{origin.name}: "))
        else:
            origin = origin._replace(
                digest=_digest(grey.tobytes()), width=grey.shape[1], height=grey.shape[0]
            )
            with self._storage() as storage:
                if known := _twin(storage, origin):
                    return known, False
            tables = enumerate(reader.read(loaded))
            sheets = tuple(Sheet.of(own, origin.digest + f".{count}" * bool(count)) for count, own in tables)
            colours = load_colours(*source)
            pictures = jpeg(colours, THUMBNAIL_SIDE), jpeg(colours, SIDE)
        with self._storage(writing=True) as storage:
            if known := _twin(storage, origin):
                return known, False
            origin = origin._replace(name=storage.free_name(origin.name, origin.source))
            return storage.insert(origin, sheets, pictures), True

    def __len__(self) -> int:
        with self._storage() as storage:
            return len(storage.origins())

    def listings(self) -> list[Listing]:
        """Every page in outline, which is much quicker than `pages`."""
        with self._storage() as storage:
            return storage.listings()

    def pages(self) -> Iterator[Page]:
        with self._storage() as storage:
            numbers = list(storage.origins())
        return map(self.page, numbers)

    def page(self, page: int) -> Page:
        with self._storage() as storage:
            return storage.page(page)

    def picture(self, page: int, small: bool = False) -> bytes:
        """The page, or its thumbnail, as a JPEG."""
        with self._storage() as storage:
            return storage.picture(page, small)

    def doubtful(self) -> Iterator[tuple[Page, Slot]]:
        """Each cell that is unsure, or breaks its column's pattern or range."""
        return ((page, slot) for page in self.pages() for sheet in page.sheets for slot in sheet.doubtful())

    def answer(self, page: int, key: str, text: str, was: str | None = None) -> Page:
        """Say what a cell holds. A text that breaks its column's rule is doubtful until given again."""
        return self.answer_many(page, [Answer(key, text, was)])

    def answer_many(self, page: int, answers: Iterable[Answer]) -> Page:
        """All in one step."""
        wanted = {answer.key: answer for answer in answers}
        with self._storage(writing=True) as storage:
            before = storage.page(page)
            found = {
                slot.key: Place(page, table, slot.row, slot.column)
                for table, sheet in enumerate(before.sheets)
                for slot in sheet.slots
                if slot.key in wanted
            }
            if len(found) < len(wanted):
                raise Conflict("that cell is no longer in the table")
            sheets = tuple(
                sheet.with_slots(
                    [
                        _answered(sheet, own, wanted[own.key]) if own.key in wanted else own
                        for own in sheet.slots
                    ]
                )
                for sheet in before.sheets
            )
            if sheets != before.sheets:
                place = next(iter(found.values()))
                label = f"the answer in row {place.row + 1}, column {place.column + 1}"
                label = label if len(found) == 1 else f"{len(found)} answers"
                files = self.samples.replacing(self._cuts(before, sheets))
                storage.change(label, place, {page: State.of(sheets)}, files)
        return Page(page, before.origin, sheets)

    def edit(
        self,
        place: Place,
        edit: Edit,
        *,
        everywhere: bool = False,
        key: str | None = None,
        model: ModelName | NumberReader = "numbers",
    ) -> int:
        """Apply an edit at a place or, with `everywhere`, at that place of every table that it suits.

        With a `key`, that cell must still be at the place. `model` reads the cells that change.
        Returns the number of tables that it was applied to.
        """
        steps, page = self.steps(), self.page(place.page)
        sheet = page.sheets[place.table] if 0 <= place.table < len(page.sheets) else Sheet((), ())
        if key is not None and not any(
            own.key == key and place.row in own.rows and place.column in own.columns for own in sheet.slots
        ):
            raise Conflict("the table has been changed elsewhere meanwhile; look at it again")
        sheet.at(place.row, place.column)
        # Reading may be slow, so it is done before the transaction, which then checks that nothing has moved.
        states, cuts, count = dict[int, State](), Cuts(), 0
        for other in self.pages() if everywhere else [page]:
            eyes, sheets = Eyes(self._scan(other.id, other.origin.width), model), list(other.sheets)
            for table, own in enumerate(sheets):
                if (other.id, table) == place[:2] or (everywhere and edit.suits(own, sheet, place.row)):
                    sheets[table], count = edit.apply(own, place.row, place.column, eyes), count + 1
            if tuple(sheets) != other.sheets:
                left = tuple(own for own in sheets if own.slots)
                states[other.id] = State.of(left)
                cuts |= self._cuts(other, left)
        label = edit.label(place.row, place.column) + f" in {count} tables" * (count > 1)
        with self._storage(writing=True) as storage:
            if storage.steps() != steps:
                raise Conflict("a table has been changed elsewhere meanwhile; try again")
            if states:
                storage.change(label, place, states, self.samples.replacing(cuts))
        return count

    def remove(self, page: int | None = None) -> None:
        """Take a page, or every page, off the desk. Their samples stay."""
        with self._storage(writing=True) as storage:
            if page is not None:
                storage.change(
                    f"removing {storage.page(page).origin.title}", Place(page), {page: REMOVED}, {}
                )
            elif pages := storage.origins():
                storage.change("removing every page", Place(min(pages)), dict.fromkeys(pages, REMOVED), {})

    def delete_samples(self, paths: Iterable[str]) -> None:
        """Keep some of `samples.all()` out of tuning. Their cells keep their answers."""
        files: Files = dict.fromkeys(paths)
        with self._storage(writing=True) as storage:
            if not files.keys() <= {sample.path for sample in self.samples.all()}:
                raise Conflict("that sample is no longer there")
            if files:
                storage.change(
                    "deleting a sample" if len(files) == 1 else "deleting samples", None, {}, files
                )

    def steps(self) -> tuple[Step | None, Step | None]:
        """What `undo` and `redo` would act on."""
        with self._storage() as storage:
            return storage.steps()

    def undo(self, step: int | None = None) -> Step:
        """Take back the last step, which must have this id if one is given."""
        return self._reverse(step, undone=False)

    def redo(self, step: int | None = None) -> Step:
        return self._reverse(step, undone=True)

    def _reverse(self, expected: int | None, undone: bool) -> Step:
        with self._storage(writing=True) as storage:
            if (step := storage.steps()[undone]) is None:
                raise Conflict(f"there is nothing to {'redo' if undone else 'undo'}")
            if expected not in (None, step.id):
                raise Conflict("other changes have been made elsewhere meanwhile; look at them first")
            storage.reverse(step.id)
            return step

    def _cuts(self, page: Page, changed: Sheets) -> Cuts:
        """A cell that has changed has a sample if it is answered, in characters that the reader knows."""
        old = {slot.key: (slot.text, slot.box, slot.answered) for own in page.sheets for slot in own.slots}
        scan, cuts = self._scan(page.id, page.origin.width), Cuts()
        for slot in (slot for sheet in changed for slot in sheet.slots):
            was = old.get(slot.key, ("", (), False))
            if was != (slot.text, slot.box, slot.answered) and (slot.answered or was[2]):
                folder = slot.answered and folder_for(slot.text, page.origin.alphabet)
                cuts[slot.key] = (folder, scan.cut(slot.box)) if folder else None
        return cuts


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _twin(storage: Storage, origin: Origin) -> int | None:
    """The same page of the same file, or the same pixels with tables in them. Blank pages all look alike."""
    query = """
        SELECT id FROM pages WHERE outline IS NOT NULL AND coalesce(number, 1) = ?
        AND (source = ? OR digest = ? AND outline != '[]')
    """
    found = storage.run(query, [origin.number or 1, origin.source, origin.digest]).fetchone()
    return found and found[0]


def _answered(sheet: Sheet, slot: Slot, answer: Answer) -> Slot:
    seen = slot.text if answer.was is None else answer.was
    text, was, now = (" ".join(own.split()) for own in (answer.text, seen, slot.text))
    if now not in (was, text):
        verb = "answered elsewhere with" if slot.answered else "changed elsewhere to"
        raise Conflict(f"it has been {verb} “{now}”, which is kept")
    excused = text == was == now and (slot.excused or bool(sheet.objection(slot)))
    return slot._replace(text=text, confidence=1.0, sure=True, answered=True, excused=excused)
