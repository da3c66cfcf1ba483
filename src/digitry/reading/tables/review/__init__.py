"""Checking and correcting the tables of many pages. A folder keeps the work, and every step can be undone."""

from digitry.reading.tables.review.desk import Added, Answer, Review
from digitry.reading.tables.review.edits import (
    Accept,
    Describe,
    Discard,
    Drop,
    Edit,
    Head,
    Join,
    Split,
    Unmerge,
)
from digitry.reading.tables.review.sheets import Place, Sheet, Slot
from digitry.reading.tables.review.storage import Conflict, Listing, Page, StorageError

__all__ = [
    "Accept",
    "Added",
    "Answer",
    "Conflict",
    "Describe",
    "Discard",
    "Drop",
    "Edit",
    "Head",
    "Join",
    "Listing",
    "Page",
    "Place",
    "Review",
    "Sheet",
    "Slot",
    "Split",
    "StorageError",
    "Unmerge",
]
