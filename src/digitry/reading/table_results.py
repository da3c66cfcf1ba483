"""What `read_table` gives back."""

from dataclasses import dataclass
from typing import Any

from digitry.reading.notation import Value
from digitry.reading.results import Box

DOUBT = "?"


@dataclass(frozen=True)
class Cell:
    """One cell. `text` is the best guess, sure or not, and `""` if the cell holds no number."""

    text: str
    value: Value | None
    confidence: float
    sure: bool
    ink: bool
    """Whether anything is written in it."""
    box: Box

    @property
    def marked(self) -> str:
        """As in the CSV: an unsure text starts with `?`, so ink that is no number is `?` alone."""
        return self.text if self.sure else DOUBT + self.text

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "box": [list(corner) for corner in self.box]}


@dataclass(frozen=True)
class Table:
    """The cells of a table by rows, all equally long. A picture with no table gives no rows."""

    cells: tuple[tuple[Cell, ...], ...] = ()
    ruled: bool = False
    """Whether lines gave the rows and columns, rather than the places of the numbers."""
    other_grids: int = 0
    """How many more grids the picture has. They were not read."""

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.cells]

    @property
    def marked_rows(self) -> list[list[str]]:
        return [[cell.marked for cell in row] for row in self.cells]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), len(self.cells[0]) if self.cells else 0

    @property
    def text(self) -> str:
        """The rows as lines, with tabs between the cells; `""` if there is no number."""
        return "\n".join(map("\t".join, self.rows)) if any(map(any, self.rows)) else ""

    @property
    def confidence(self) -> float:
        """That of the most doubtful cell."""
        return min(cell.confidence for row in self.cells for cell in row) if self.text else 0.0

    @property
    def sure(self) -> bool:
        return bool(self.text) and all(cell.sure for row in self.cells for cell in row)

    def __repr__(self) -> str:
        unsure = sum(not cell.sure for row in self.cells for cell in row)
        return f"<Table of {self.shape[0]}×{self.shape[1]} cells, {unsure} unsure>"

    def to_dict(self) -> dict[str, Any]:
        return {
            **{
                name: getattr(self, name)
                for name in ("text", "confidence", "sure", "ruled", "other_grids", "rows")
            },
            "cells": [[cell.to_dict() for cell in row] for row in self.cells],
        }
