"""`digitry samples`."""

from pathlib import Path
from typing import Any

import click

from digitry.cli.console import say
from digitry.cli.declaring import PATH, argument, command, flag, option
from digitry.cli.options import FORCE
from digitry.cli.training_options import ALPHABET, FONTS, given


@command(
    argument("folder", "FOLDER", "Where to make one folder for each class.", type=PATH),
    option("--samples --count -n count", "N", "How many to write.", click.IntRange(1)),
    flag("--plain", "Each glyph once for each font, centred on white."),
    ALPHABET,
    FONTS,
    option("--seed", "N", "The same seed gives the same samples.", click.IntRange(0)),
    FORCE,
)
def samples(folder: Path, **options: Any) -> None:
    """Write the samples that training sees, as 32×32 pictures in class folders."""
    from digitry.teaching.data import write_samples

    written = write_samples(folder, **given(**options))
    say(f"Wrote {written:,} samples to {folder}")
