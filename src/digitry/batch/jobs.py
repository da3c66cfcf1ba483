"""The commands `read`, `classify` and `table` as functions: any number of files in, a file of results out."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from digitry.batch import forms
from digitry.batch.annotations import Annotator
from digitry.batch.csv import csv_line, write_csv
from digitry.batch.run import PathName, Run, Summary, print_text
from digitry.batch.stream import Job
from digitry.checks import NONE, check, one_of
from digitry.errors import DigitryError
from digitry.files import naming_failures, write_file
from digitry.imaging.colour import load_rgb
from digitry.reading.classifier import Classifier, checked_confidence
from digitry.reading.resolving import ModelName, resolve

if TYPE_CHECKING:
    from digitry.batch.tables import Ledger
    from digitry.reading.reader import NumberReader, Reader

log = logging.getLogger(__name__)

FORMAT_OF_SUFFIX = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv"}
HELD_BYTES = 1 << 20
"""The cells of more pages than fit in this wait on disk until they are joined."""


def read_files(
    paths: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    model: "ModelName | Reader" = "numbers",
    format: str | None = None,
    annotate: PathName | None = None,
    force: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Summary:
    """Read the numbers in files and folders, and write each result to `output` as it is ready, or print it.

    A run that was stopped goes on when it is called again. `format` is `"plain"`, `"json"` or `"csv"`, by
    default as `output` ends. The work is done on `threads` cores, by default all, or on the Dask cluster at
    the address `scheduler`. `progress` gets the number of pictures done. `options` are `digitry.read`'s.
    """
    from digitry.reading.reader import resolve_reader

    reader = resolve_reader(model)
    reader.read_many([], **options)  # A faulty option is then one error, not one for each picture.
    run = Run(paths, _path(output), force, threads, scheduler, progress, _annotator(annotate, force, options))
    if options.get("dial"):
        run.load = load_rgb
    job: Job = partial(reader.read_many, **options, threads=run.threads_a_picture)
    return run.write_lines(job, _form(run, format, forms.NUMBERS_CSV), _identity("read", reader, options))


def classify_files(
    paths: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    model: ModelName | Classifier = "digits",
    format: str | None = None,
    min_confidence: float | None = None,
    force: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Summary:
    """Name the one glyph in each picture of files and folders. The rest is as in `read_files`."""
    classifier = resolve(model, Classifier)
    line = classifier.min_confidence if min_confidence is None else checked_confidence(min_confidence)
    job = partial(classifier.classify_many, min_confidence=line, threads=1)
    run = Run(paths, _path(output), force, threads, scheduler, progress)
    identity = _identity("classify", classifier, {"min_confidence": line})
    return run.write_lines(job, _form(run, format, forms.GLYPHS_CSV), identity)


def read_table_files(
    paths: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    model: "ModelName | NumberReader" = "numbers",
    format: str | None = None,
    annotate: PathName | None = None,
    force: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Summary:
    """Read the tables on each page of files and folders. `options` are `digitry.read_tables`'s.

    Those with the same columns are joined, in a `.csv` or an `.xlsx`, once the last is read. With `format`
    `"json"` or `"cells"`, each page is written as it is ready. The rest is as in `read_files`.
    """
    from digitry.batch.tables import records
    from digitry.reading.reader import NumberReader
    from digitry.reading.tables.reader import TableReader, load_page

    reader = resolve(model, NumberReader)
    tables = TableReader.of(model=reader, **options)
    annotator = _annotator(annotate, force, options)
    run = Run(paths, _path(output), force, threads, scheduler, progress, annotator, load_page)
    job: Job = replace(tables, threads=run.threads_a_picture).read_many
    identity, suffix = _identity("table", reader, options), run.output.suffix.lower() if run.output else None
    check("format", format, NONE | one_of("json", "cells"))
    if format == "cells":
        if suffix not in (None, ".csv"):
            raise DigitryError(f"{output}: a row for each cell needs a name that ends in .csv")
        return run.write_lines(job, replace(forms.CELLS_CSV, remarks=forms.table_remarks), identity)
    if suffix not in (None, ".xlsx", *FORMAT_OF_SUFFIX):
        raise DigitryError(f"{output}: the name must end in .csv or .xlsx, or for JSON in .jsonl")
    as_table = suffix in (".csv", ".xlsx") if suffix else format is None
    form = forms.Form("table") if as_table and format is None else forms.JSON
    form = replace(form, remarks=forms.table_remarks, kept=records)
    return _join_tables(run, job, form, identity, as_table)


def _join_tables(
    run: Run, job: Job, form: forms.Form, identity: Mapping[str, Any], as_table: bool
) -> Summary:
    """Flag the pages that do not fit the rest. Where the output is for the table, any JSON is printed."""
    from digitry.batch.tables import Ledger, Record

    with (
        tempfile.SpooledTemporaryFile(HELD_BYTES) as scratch,
        run.entries(job, form, identity, whole=as_table) as batches,
    ):
        ledger = Ledger(run.several, scratch)
        with run.lines(None if as_table else run.output) as write:
            for entries in batches:
                write("".join(entry.text for entry in entries))
                for entry in entries:
                    ledger.add(entry.file, entry.page, [Record(*own) for own in entry.tables], entry.error)
        for page in ledger.misfits():
            log.info(f"{page.file}, page {page.page}: {page.flag}")
            run.summary.misfits += 1
        if as_table:
            _write_tables(ledger, run.output)
    return run.summary


def _write_tables(ledger: "Ledger", output: Path | None) -> None:
    if output is None:
        for row in ledger.csv_rows():
            print_text(f"{csv_line(row)}\n")
    elif not ledger.tables:
        log.info(f"{output}: not written, since there is no table")
    elif output.suffix.lower() == ".csv":
        write_csv(output, ledger.csv_rows(), marked=not ledger.ascii)
    else:
        from digitry.batch.workbook import workbook_bytes

        with naming_failures(output):
            write_file(output, workbook_bytes(ledger))


def _form(run: Run, format: str | None, as_csv: forms.Form) -> forms.Form:
    suffix = run.output.suffix.lower() if run.output else ""
    if suffix == ".xlsx":
        raise DigitryError(f"{run.output}: only `table` writes workbooks; end the name in .csv")
    known = {"plain": forms.ROWS if run.several else forms.SURE_TEXT, "json": forms.JSON, "csv": as_csv}
    return known[check("format", format or FORMAT_OF_SUFFIX.get(suffix, "plain"), one_of(*known))]


def _identity(command: str, model: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    turned = options.get("rotate")
    return {
        **options,
        "command": command,
        "model": model,
        "word_model": options.get("word_model", "words"),
        "scale": float(options.get("scale") or 1),
        "rotate": None if turned is None else float(turned),
    }


def _annotator(target: PathName | None, force: bool, options: Mapping[str, Any]) -> Annotator | None:
    return None if target is None else Annotator(Path(target), force, options.get("rotate") or 0)


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)
