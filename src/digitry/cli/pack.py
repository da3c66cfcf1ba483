"""`digitry pack`."""

from enum import StrEnum
from typing import Annotated

import typer

from digitry.cli.console import say
from digitry.cli.options import DATASET_HELP, Force, Output, Threads, claim_outputs


class Half(StrEnum):
    train = "train"
    test = "test"


def pack(
    context: typer.Context,
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help=DATASET_HELP)],
    output: Output,
    part: Annotated[
        Half | None, typer.Option(help="Of a set that comes in halves, pack only this one.")
    ] = None,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Turn any data set into one .npz file of 32×32 grey images and labels."""
    from digitry.store.datasets import load_dataset, write_pack
    from digitry.teaching.data import packed

    claim_outputs(context, force, output)
    data = load_dataset(dataset, part.value if part else None)
    if data.holds_numbers:
        say("warning: a pack serves glyph classifiers; for a number reader, keep the pictures or zip them")
    write_pack(output, packed(data, threads))
    say(f"Wrote {len(data):,} pictures of {len(data.classes):,} classes to {output}")
