"""`digitry samples`."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.console import say
from digitry.cli.options import Force
from digitry.cli.training_options import ALPHABET, FONTS, SEED, given


def samples(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Where to make one folder for each class.")
    ],
    count: Annotated[
        int | None, typer.Option("--samples", "--count", "-n", min=1, metavar="N", help="How many to write.")
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Each glyph once for each font, centred on white.")
    ] = False,
    alphabet: Annotated[str | None, ALPHABET] = None,
    fonts: Annotated[list[Path] | None, FONTS] = None,
    seed: Annotated[int | None, SEED] = None,
    force: Force = False,
) -> None:
    """Write the samples that training sees, as 32×32 pictures in class folders."""
    from digitry.teaching.data import write_samples

    written = write_samples(
        folder, count, **given(alphabet=alphabet, fonts=fonts, plain=plain, seed=seed, force=force)
    )
    say(f"Wrote {written:,} samples to {folder}")
