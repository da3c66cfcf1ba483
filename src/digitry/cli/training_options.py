"""The options of `train`. `compare` takes the same ones, each repeatable."""

from typing import Any

import typer

from digitry.cli.options import DATASET_HELP
from digitry.errors import DigitryError


def _option(panel: str, name: str, metavar: str | None, text: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False, **limits)


SOURCE, NETWORK, METHOD = "What from", "What", "How"

ALPHABET = _option(SOURCE, "--alphabet", "TEXT", "The characters to learn, in any script, if not 0 to 9.")
FONTS = _option(
    SOURCE, "--fonts", "PATH", "A font file or folder to use instead of the system's. Repeatable."
)
PLAIN = _option(SOURCE, "--plain", None, "Printed glyphs only, centred on white, with no warps or scenes.")
SAMPLES = _option(SOURCE, "--samples", "N", "How many samples to train on.", min=1)
DATA = _option(SOURCE, "--data", "DATASET", f"Real samples. {DATASET_HELP}")
START = _option(SOURCE, "--from", "MODEL", "Go on from a model file, or from the shipped digits or numbers.")

NET = _option(NETWORK, "--net", "cnn|mlp|rosenblatt", "The kind of network, if not cnn.")
NUMBERS = _option(NETWORK, "--numbers", None, "Train a reader of whole numbers, for `digitry read`.")
WORDS = _option(NETWORK, "--words", None, "Train a reader of printed words, for `digitry read --words`.")
WORD_LIST = _option(NETWORK, "--word-list", "FILE", "A text with words of the language, for --words.")

HIDDEN = _option(METHOD, "--hidden", "300,100", "The size of each hidden layer.")
ACTIVATION = _option(METHOD, "--activation", "NAME", "relu, logistic, tanh or step.")
LOSS = _option(METHOD, "--loss", "NAME", "cross-entropy, mse, root-mse or arctan.")
OPTIMIZER = _option(METHOD, "--optimizer", "NAME", "muon, adamw or sgd.")
LEARNING_RATE = _option(METHOD, "--learning-rate", "RATE", "The size of a step.")
MOMENTUM = _option(METHOD, "--momentum", "0..1", "The share of the last step that is added to the next.")
NO_BIAS = _option(METHOD, "--no-bias", None, "Leave out the bias neurons.")
EPOCHS = _option(METHOD, "--epochs", "N", "How many epochs the training has.", min=1)
SEED = _option(METHOD, "--seed", "N", "The same seed and thread count give the same model.", min=0)


def parse_hidden(text: str) -> tuple[int, ...]:
    """`300,100` as (300, 100). `0` or nothing means no hidden layer."""
    sizes = text.replace(",", " ").split()
    if sizes == ["0"]:
        return ()
    if not all(size.isdecimal() and int(size[0]) > 0 for size in sizes):
        raise DigitryError(
            f"--hidden takes layer sizes such as 1024,100, with no comma inside a size, not {text!r}"
        )
    return tuple(map(int, sizes))


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that every default stays with the Python API."""
    return {
        name: value for name, value in options.items() if not (value is None or value is False or value == [])
    }
