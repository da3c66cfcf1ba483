"""A desk's pages as one file, in the layout of `digitry table`, and what that file says of each page."""

import codecs
from typing import Literal

from digitry.batch.csv import csv_line, encoded
from digitry.batch.tables import Ledger, Record, records
from digitry.batch.workbook import workbook_bytes
from digitry.errors import DigitryError
from digitry.reading.tables.review import Listing, Review

Format = Literal["csv", "xlsx"]


def export(review: Review, format: Format = "csv") -> bytes:
    """Every table of every page. Where there are several pages, each row names its own."""
    if format not in ("csv", "xlsx"):
        raise DigitryError(f"format {format!r}: must be 'csv' or 'xlsx'")
    if not (listings := review.listings()):
        raise DigitryError("there are no pages on the desk; add some first")
    ledger = _ledger(listings)
    for page in review.pages():
        origin = page.origin
        ledger.add(origin.name, origin.number, records([own.table for own in page.sheets]), origin.error)
    if format == "xlsx":
        return workbook_bytes(ledger)
    content = encoded("".join(f"{csv_line(row)}\n" for row in ledger.csv_rows()))
    return codecs.BOM_UTF8 * (not ledger.ascii) + content


def flags(listings: list[Listing]) -> dict[int, list[str]]:
    """What stands in the `flag` column of each page's rows, by its id."""
    ledger, found = _ledger(listings), dict[int, list[str]]()
    for number, origin, tables in listings:
        own = [
            Record(own.rows, [], own.header_rows, [], own.headings, own.named, own.doubts) for own in tables
        ]
        ledger.add("", number, own)
        missing = [f"error: {origin.error}" if origin.error else "no table"] * (not tables)
        found[number] = missing + [doubt for table in tables for doubt in table.doubts]
    for page in ledger.misfits():
        found[page.page].append(page.flag)
    return {number: list(dict.fromkeys(own)) for number, own in found.items()}


def _ledger(listings: list[Listing]) -> Ledger:
    return Ledger(several=len(listings) > 1 or not all(own.tables for own in listings), exact=True)
