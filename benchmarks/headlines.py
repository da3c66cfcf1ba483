"""The README's table of headline figures, which are copied from docs/results.md."""

import re

from benchmarks.common import table_text
from benchmarks.page import PAGE, written_rows
from digitry.files import write_file

README = PAGE.parents[1] / "README.md"
TABLE = re.compile(r"^\| Real pictures .*\n(?:\|.*\n)+", re.MULTILINE)
SPEED = "Against PP-OCRv6"


def figures(title: str, heading: str, count: int | None = None) -> str:
    """The first `count` cells of a column, without what they have in brackets."""
    cells = [row[heading].partition(" (")[0] for row in written_rows(title) if heading in row]
    return ", ".join(cells[:count])


def table() -> str:
    rows = [
        [
            f"[{title}](docs/results.md#{title.lower().replace(' ', '-')}): {what}",
            *(figures(title, side, count) for side in ("digitry", "PP-OCRv6")),
            speed,
        ]
        for title, what, count, speed in (
            (
                "Single digits",
                "MNIST, European handwriting, meters, signs",
                None,
                figures("Classifying a folder", f"{SPEED}'s best", 1),
            ),
            (
                "Numbers",
                "logbooks, displays, water meters, receipts",
                4,
                figures("Reading a folder of crops", f"{SPEED}'s best", 1),
            ),
            ("Printed words", "reports, receipts", None, figures("Printed words", SPEED)),
        )
    ]
    rows.append(
        ["[Tables](docs/results.md#reports), as F1: PDFs, scans", figures("Reports", "F1", 2), "", ""]
    )
    return (
        table_text(["Real pictures", "digitry", "PP-OCRv6", "Speed against it"], rows, aligned=False) + "\n"
    )


def write() -> None:
    write_file(README, TABLE.sub(table(), README.read_text("utf-8")).encode())
