"""`digitry export`."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.console import say
from digitry.cli.options import Force, Output, claim_outputs
from digitry.errors import DigitryError


def export(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or digits or numbers.")],
    output: Output,
    force: Force = False,
) -> None:
    """Write a classifier or a number reader as ONNX, for other runtimes."""
    claim_outputs(context, force, output)
    if output.exists() and Path(model).exists() and output.samefile(model):
        raise DigitryError(f"{output}: is the model itself; give the ONNX file another name")

    from digitry.reading.export import export

    export(model, output)
    say(f"Wrote {output}")
