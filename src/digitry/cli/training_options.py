"""The options of `train`. `compare` takes the same ones, repeatable."""

from functools import partial
from typing import Any

import click

from digitry.cli.declaring import PATH, Decorator, flag, option, together
from digitry.cli.options import DATASET_HELP
from digitry.errors import DigitryError

SOURCE, NETWORK, METHOD = "What from", "What", "How"
_source = partial(option, group=SOURCE)

ALPHABET = _source("--alphabet", "TEXT", "The characters to learn, in any script, if not 0 to 9.")
FONTS = _source(
    "--fonts",
    "PATH",
    "A font file or folder to use instead of the system's. Repeatable.",
    PATH,
    multiple=True,
)


def training_options(repeatable: bool) -> Decorator:
    method = partial(option, group=METHOD, multiple=repeatable)
    return together(
        ALPHABET,
        FONTS,
        flag("--plain", "Printed glyphs only, centred on white, with no warps or scenes.", group=SOURCE),
        _source("--samples", "N", "How many samples to train on.", click.IntRange(1), multiple=repeatable),
        _source("--data", "DATASET", f"Real samples. {DATASET_HELP}"),
        _source(
            "--from from_model", "MODEL", "Go on from a model file, or from the shipped digits or numbers."
        ),
        method("--net", "cnn|mlp|rosenblatt", "The kind of network, if not cnn.", group=NETWORK),
        method("--hidden", "300,100", "The size of each hidden layer."),
        method("--activation", "NAME", "relu, logistic, tanh or step."),
        method("--loss", "NAME", "cross-entropy, mse, root-mse or arctan."),
        method("--optimizer", "NAME", "muon, adamw or sgd."),
        method("--learning-rate", "RATE", "The size of a step.", float),
        method("--momentum", "0..1", "The share of the last step that is added to the next.", float),
        flag("--no-bias", "Leave out the bias neurons.", group=METHOD),
        method("--epochs", "N", "How many epochs the training has.", click.IntRange(1)),
        method("--seed", "N", "The same seed and thread count give the same model.", click.IntRange(0)),
    )


def parse_hidden(text: str) -> tuple[int, ...]:
    """`300,100` as (300, 100). `0` or nothing means no hidden layer."""
    sizes = text.replace(",", " ").split()
    if sizes == ["0"]:
        return ()
    if not all(size.isdecimal() and int(size[0]) > 0 for size in sizes):
        raise DigitryError(
            f"--hidden takes layer sizes such as 300,100, with no comma inside a size, not {text!r}"
        )
    return tuple(map(int, sizes))


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that every default stays with the Python API."""
    return {
        name: value for name, value in options.items() if not (value is None or value is False or value == [])
    }
