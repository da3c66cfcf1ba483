"""The arguments and options that several commands share."""

from pathlib import Path

import click

from digitry.cli.declaring import PATH, Decorator, argument, flag, option
from digitry.cli.settings import take_settings
from digitry.errors import DigitryError
from digitry.files import check_output, locked

IMAGES = argument(
    "images",
    "IMAGE...",
    "Files, folders (searched recursively), or - for standard input.",
    nargs=-1,
    required=True,
)
JSON = flag("--json as_json", "Print JSON, one object a line.")
CSV = flag("--csv as_csv", "Print CSV.")
MIN_CONFIDENCE = option(
    "--min-confidence", "0..1", "The confidence from which a result is sure.", click.FloatRange(0, 1)
)
THREADS = option("--threads", "N", "Cores to use, if not all.", click.IntRange(1, 1024))
OUTPUT = option("--output -o", "FILE", "The file to write.", PATH, required=True)
RESULTS = option("--output -o", "FILE", "Write the results here. Repeat a stopped run to go on.", PATH)
SCHEDULER = option("--scheduler", "ADDRESS", "Work on this Dask cluster, such as tcp://10.0.0.1:8786.")
ANNOTATE = option(
    "--annotate",
    "OUT",
    "Draw boxes, readings and doubts, into a PNG or JPEG file; for several pictures, a folder.",
    PATH,
)
FORCE = flag("--force", "Overwrite files that exist.")
WORD_MODEL = option("--word-model", "MODEL", "Read words with this model file.", default="words")
SETTINGS = option(
    "--settings",
    "FILE.toml",
    "Take options from this file. The command line wins.",
    PATH,
    callback=take_settings,
    is_eager=True,
    expose_value=False,
)

DATASET_HELP = (
    "Class folders, a folder or zip with labels.csv or labels.tsv, an .npz, IDX files, or a pixel CSV."
)


def model_option(shipped: str | None) -> Decorator:
    return option("--model -m", "MODEL", "Use this model file.", default=shipped)


def claim_outputs(force: bool, *paths: Path | None) -> None:
    """Lock and check the files that a command will write. They are its own until it ends."""
    given = [path for path in paths if path]
    for path in given:
        if [other.resolve() for other in given].count(path.resolve()) > 1:
            raise DigitryError(f"{path}: is named for two different outputs")
        click.get_current_context().with_resource(locked(path))
        check_output(path, force)


def check_plot(path: Path | None) -> None:
    """Refuse, before any work is done, a plot's file name that says no known format."""
    if path is not None:
        from digitry.plots.figures import plot_format

        plot_format(path)
