"""`digitry pack`."""

from pathlib import Path
from typing import Any

import click

from digitry.cli.console import say
from digitry.cli.declaring import argument, command, option
from digitry.cli.options import DATASET_HELP, FORCE, OUTPUT, THREADS, claim_outputs


@command(
    argument("dataset", "DATASET", DATASET_HELP),
    OUTPUT,
    option(
        "--part",
        "train|test",
        "Of a set that comes in halves, pack only this one.",
        click.Choice(["train", "test"]),
    ),
    THREADS,
    FORCE,
)
def pack(dataset: str, output: Path, part: Any, threads: int | None, force: bool) -> None:
    """Turn any data set into one .npz file of 32×32 grey images and labels."""
    from digitry.store.datasets import load_dataset, write_pack
    from digitry.teaching.data import packed

    claim_outputs(force, output)
    data = load_dataset(dataset, part)
    if data.holds_numbers:
        say("warning: a pack serves glyph classifiers; for a number reader, keep the pictures or zip them")
    write_pack(output, packed(data, threads))
    say(f"Wrote {len(data):,} pictures of {len(data.classes):,} classes to {output}")
