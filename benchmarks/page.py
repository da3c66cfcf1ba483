"""Reading and replacing the sections of docs/results.md, each of which is known by its title."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from digitry.files import write_file

PAGE = Path(__file__).resolve().parents[1] / "docs" / "results.md"


def _find(title: str, page: str) -> re.Match[str] | None:
    return re.search(rf"^### {re.escape(title)}\n.*?(?=^##+ |\Z)", page, re.MULTILINE | re.DOTALL)


def replace(title: str, blocks: Iterable[str]) -> None:
    page = PAGE.read_text("utf-8")
    start, end = found.span() if (found := _find(title, page)) else (len(page), len(page))
    pieces = page[:start].rstrip(), f"### {title}", *blocks, page[end:].rstrip()
    write_file(PAGE, ("\n\n".join(filter(None, pieces)) + "\n").encode())


def written_rows(title: str) -> Iterator[dict[str, str]]:
    """The rows of a section's tables as the page has them now, each cell under its heading."""
    found = _find(title, PAGE.read_text("utf-8"))
    for table in re.findall(r"(?:^\|.*\n)+", found[0] if found else "", re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
        yield from (dict(zip(headings, cells, strict=True)) for cells in rows)


def kept(title: str, name: str, peer: str) -> str:
    """A peer's figure for the set `name`, as the page has it now."""
    for row in written_rows(title):
        if row.get("Set") == name and peer in row:
            return row[peer]
    sys.exit(f'The section "{title}" has no figure of {peer} on {name}. Run it without --keep-peers.')
