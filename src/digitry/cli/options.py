"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.settings import take_settings
from digitry.errors import DigitryError
from digitry.files import check_output

Images = Annotated[
    list[str],
    typer.Argument(metavar="IMAGE", help="Files, folders (searched recursively), or - for standard input."),
]
Model = Annotated[str | None, typer.Option("--model", "-m", metavar="MODEL", help="Use this model file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="0..1", help="The confidence from which a result is sure."),
]
Threads = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Cores to use, if not all.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Results = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the results here. Repeat a stopped run to go on."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://10.0.0.1:8786."),
]
Annotate = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT",
        help="Draw boxes, readings and doubts, into a PNG or JPEG file; for several pictures, a folder.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite files that exist.")]
Settings = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.toml",
        callback=take_settings,
        is_eager=True,
        help="Take options from this file. The command line wins.",
    ),
]

# Those of `read` and `watch`

KNOWN, PLACE = "What you know of the number", "Where it is"
Crops = Annotated[
    list[str] | None,
    typer.Option(
        "--crop",
        metavar="X,Y,W,H",
        help="Search only this region. Repeat it for several, as NAME=X,Y,W,H or NAME=X,Y,W,H:PATTERN.",
        rich_help_panel=PLACE,
    ),
]
Dials = Annotated[
    list[str] | None,
    typer.Option(
        "--dial",
        metavar="X,Y,W,H",
        help="A needle dial; X,Y,W,H:ccw if it counts anticlockwise. Repeat it from the highest place down.",
        rich_help_panel=PLACE,
    ),
]
Rotate = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES",
        help="Turn the picture clockwise, before any crop. Any angle, 0 too, settles which way is up.",
        rich_help_panel=PLACE,
    ),
]
Single = Annotated[
    bool,
    typer.Option("--single", help="Each picture is one number, whatever its gaps.", rich_help_panel=PLACE),
]
Largest = Annotated[
    bool, typer.Option("--largest", help="Give only the most prominent number.", rich_help_panel=PLACE)
]
Label = Annotated[
    str | None,
    typer.Option(
        metavar="WORDS", help="Give only the numbers with such a label, as in TOTAL.", rich_help_panel=PLACE
    ),
]
Words = Annotated[bool, typer.Option("--words", help="Read the printed words too.")]
WordModel = Annotated[str, typer.Option(metavar="MODEL", help="Read words with this model file.")]
Pattern = Annotated[
    str | None,
    typer.Option(
        "--pattern",
        metavar="PATTERN",
        help="Such as '#####.#'. # is a digit, * any number of digits, ? follows what is optional.",
        rich_help_panel=KNOWN,
    ),
]
Decimals = Annotated[
    int | None,
    typer.Option(metavar="N", help="The last N digits follow a point, shown or not.", rich_help_panel=KNOWN),
]
Minimum = Annotated[
    float | None, typer.Option("--min", metavar="VALUE", help="The least it can be.", rich_help_panel=KNOWN)
]
Maximum = Annotated[
    float | None, typer.Option("--max", metavar="VALUE", help="The most it can be.", rich_help_panel=KNOWN)
]
Scale = Annotated[
    float,
    typer.Option(
        metavar="FACTOR",
        help="Multiply a meter's value. With dials alone, this is the worth of a step of the first.",
        rich_help_panel=KNOWN,
    ),
]

DATASET_HELP = (
    "Class folders, a folder or zip with labels.csv or labels.tsv, an .npz, IDX files, or a pixel CSV."
)


def check_outputs(force: bool, *paths: Path | None) -> None:
    """`check_output` for several files, which must also differ from one another."""
    given = [path.resolve() for path in paths if path]
    for path in paths:
        check_output(path, force)
        if path and given.count(path.resolve()) > 1:
            raise DigitryError(f"{path}: is named for two different outputs")


def check_plot(path: Path | None) -> None:
    """Refuse, before any work is done, a plot's file name that says no known format."""
    if path is not None:
        from digitry.plots.figures import plot_format

        plot_format(path)
