"""`digitry export`."""

from pathlib import Path
from typing import Annotated

import typer

from digitry.cli.console import say
from digitry.cli.options import Force, Output
from digitry.errors import DigitryError
from digitry.files import check_output


def export(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or digits or numbers.")],
    output: Output,
    force: Force = False,
) -> None:
    """Write a classifier or a number reader as ONNX, for other runtimes."""
    check_output(output, force)
    if output.exists() and Path(model).exists() and output.samefile(model):
        raise DigitryError(f"{output}: is the model itself; give the ONNX file another name")

    from digitry.reading.export import export

    export(model, output)
    say(f"Wrote {output}")
