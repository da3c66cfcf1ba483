"""One run of a job over the user's pictures: each is counted, recorded and written as it is ready."""

import itertools
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import digitry
from digitry.batch.annotations import Annotator
from digitry.batch.forms import Form
from digitry.batch.inputs import STDIN, Input, find_inputs, is_folder
from digitry.batch.stream import Job, Load, map_chunks
from digitry.batch.work import ERROR, SURE, UNSURE, Entry, Report, Work
from digitry.errors import DigitryError
from digitry.files import check_output
from digitry.imaging.folders import PICTURE_SUFFIXES
from digitry.imaging.load import load_image
from digitry.store.model_file import checksum

if TYPE_CHECKING:
    from digitry.batch.journal import Journal

log = logging.getLogger(__name__)

PathName = str | os.PathLike[str]
INPUT_SUFFIXES = (*PICTURE_SUFFIXES, ".pdf", ".safetensors")
"""Results never go to such a name, so not even `force` can put them over what is being read."""


@dataclass
class Summary:
    """How many pictures ended in each way, over the whole job if it was stopped and went on."""

    sure: int = 0
    unsure: int = 0
    errors: int = 0
    misfits: int = 0
    """Of joined tables, those that seem to be of the usual form but have another number of columns."""

    @property
    def pictures(self) -> int:
        return self.sure + self.unsure + self.errors

    @property
    def status(self) -> int:
        """As the command exits: 0 all sure, 1 something unsure or empty, 2 an error."""
        return ERROR if self.errors else UNSURE if self.unsure or self.misfits else SURE

    def count(self, entries: Iterable[Entry]) -> None:
        statuses = [entry.status for entry in entries]
        self.sure += statuses.count(SURE)
        self.unsure += statuses.count(UNSURE)
        self.errors += statuses.count(ERROR)


@dataclass
class Run:
    """The pictures, where the work is done, and where its results go."""

    paths: PathName | Iterable[PathName]
    output: Path | None
    force: bool
    threads: int | None
    scheduler: str | None
    progress: Callable[[int], object] | None
    annotator: Annotator | None = None
    load: Load = load_image

    def __post_init__(self) -> None:
        paths = [self.paths] if isinstance(self.paths, str | os.PathLike) else self.paths
        names = [os.fspath(path) for path in paths]
        self.summary = Summary()
        if self.output and self.output.suffix.lower() in INPUT_SUFFIXES:
            raise DigitryError(f"{self.output}: is no name for results; end it in .csv, .jsonl or .txt")
        check_output(self.output, force=True)
        # Standard input can be read only once, and the inputs may be gone through again.
        self._given = [one for name in names for one in (find_inputs([name]) if name == STDIN else [name])]
        self.several = (
            len(names) != 1 or is_folder(names[0]) or len(list(itertools.islice(self._find(), 2))) > 1
        )

    @property
    def threads_a_picture(self) -> int | None:
        """Several pictures get a core each. A lone one gets them all."""
        return 1 if self.several or self.scheduler else self.threads

    def _find(self) -> Iterator[Input]:
        inputs = find_inputs(self._given)
        return itertools.filterfalse(self.annotator.made, inputs) if self.annotator else inputs

    def write_lines(self, job: Job, form: Form, identity: Mapping[str, Any]) -> Summary:
        """Write each picture's lines to the output file, or else print them."""
        with self.entries(job, form, identity) as batches, self.lines(self.output) as write:
            heading = form.heading and f"{form.heading}\n"
            for entries in batches:
                write(heading + "".join(entry.text for entry in entries))
                heading = ""
            write(heading)
        return self.summary

    @contextmanager
    def lines(self, output: Path | None) -> Iterator[Callable[[str], None]]:
        """Gives `write(text)`, for a file or for standard output."""
        if output is None:
            yield print_text
        else:
            from digitry.batch.journal import transcript

            with transcript(output, self.force) as write:
                yield write

    @contextmanager
    def entries(
        self, job: Job, form: Form, identity: Mapping[str, Any], whole: bool = False
    ) -> Iterator[Iterator[list[Entry]]]:
        """Every picture's entry, a few at a time: first those that a stopped run has left, then the rest.

        `identity` is the model and the options. The journal lasts until the block has ended well. An output
        that is written `whole`, at the end, cannot be the stopped run's own.
        """
        with ExitStack() as stack:
            journal = stack.enter_context(self._journal(form, identity)) if self.output else None
            inputs = journal.remaining(self._find, self.force) if journal else self._find()
            resuming = bool(journal and journal.path.exists())
            check_output(self.output, self.force or (resuming and not whole))
            if self.annotator:
                self.annotator.start(self.several, resuming)
            work = Work(job, form, self.annotator.painter if self.annotator else None, self.load)
            reports = stack.enter_context(closing(map_chunks(work, inputs, self.threads, self.scheduler)))
            yield itertools.chain(self._replay(journal), (self._take(chunk, journal) for chunk in reports))

    def _journal(self, form: Form, identity: Mapping[str, Any]) -> AbstractContextManager["Journal"]:
        from digitry.batch.journal import journal_for

        assert self.output is not None
        model = identity["model"]
        job = {
            name: repr(value) for name, value in identity.items() if value is not None and value is not False
        }
        job |= {
            # A network that has lent out its own tensors must prepare them again for each batch.
            "model": checksum(model.metadata(), copy(model.network).tensors()),
            "form": repr((form.name, self.annotator and str(self.annotator.target))),
            "version": digitry.__version__,
        }
        return journal_for(self.output, checksum(job, {}))

    def _replay(self, journal: "Journal | None") -> Iterator[list[Entry]]:
        for entries in journal.replay() if journal else ():
            for entry in entries:
                if entry.error:
                    log.error(entry.error)
                elif self.annotator:
                    path = self.annotator.claim(entry.file, entry.page)
                    if entry.status == ERROR:
                        log.error(f"{path}: was not written")
            yield self._counted(entries)
        if self.summary.pictures:
            log.info(f"{self.output}: going on after {self.summary.pictures:,} pictures")

    def _take(self, reports: list[Report], journal: "Journal | None") -> list[Entry]:
        entries = list(map(self._tell, reports))
        if journal:
            journal.extend(entries)
        return self._counted(entries)

    def _tell(self, report: Report) -> Entry:
        """Give a picture's messages, and write its annotated copy."""
        entry = report.entry
        if entry.error:
            log.error(entry.error)
        for remark in report.remarks:
            log.info(remark)
        if self.annotator and report.annotated is not None:
            try:
                self.annotator.write(entry.file, entry.page, report.annotated)
            except DigitryError as error:
                if self.output and isinstance(error.__cause__, OSError):
                    raise  # A full disk stops the run here, so that going on makes this picture too.
                log.error(str(error))
                return entry._replace(status=ERROR)
        return entry

    def _counted(self, entries: list[Entry]) -> list[Entry]:
        self.summary.count(entries)
        if self.progress:
            self.progress(self.summary.pictures)
        return entries


def print_text(text: str) -> None:
    """Write whole lines at once, so that a reader of the pipe never waits on half of one."""
    sys.stdout.write(text)
    sys.stdout.flush()
