"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.settings import take_settings
from digitry.errors import DigitryError
from digitry.files import check_output, locked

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

DATASET_HELP = (
    "Class folders, a folder or zip with labels.csv or labels.tsv, an .npz, IDX files, or a pixel CSV."
)


def claim_outputs(context: typer.Context, force: bool, *paths: Path | None) -> None:
    """Lock and check the files that a command will write. They are its own until it ends."""
    given = [path for path in paths if path]
    for path in given:
        if [other.resolve() for other in given].count(path.resolve()) > 1:
            raise DigitryError(f"{path}: is named for two different outputs")
        context.with_resource(locked(path))
        check_output(path, force)


def check_plot(path: Path | None) -> None:
    """Refuse, before any work is done, a plot's file name that says no known format."""
    if path is not None:
        from digitry.plots.figures import plot_format

        plot_format(path)
