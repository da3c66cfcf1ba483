"""`digitry export`."""

from pathlib import Path

from digitry.cli.console import say
from digitry.cli.declaring import argument, command
from digitry.cli.options import FORCE, OUTPUT, claim_outputs
from digitry.errors import DigitryError


@command(argument("model", "MODEL", "A model file, or digits or numbers."), OUTPUT, FORCE)
def export(model: str, output: Path, force: bool) -> None:
    """Write a classifier or a number reader as ONNX, for other runtimes."""
    claim_outputs(force, output)
    if output.exists() and Path(model).exists() and output.samefile(model):
        raise DigitryError(f"{output}: is the model itself; give the ONNX file another name")

    from digitry.reading.export import export

    export(model, output)
    say(f"Wrote {output}")
