"""The options that `read` and `watch` share. Each has the name of `digitry.read`'s argument."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from digitry.cli.options import MinConfidence

KNOWN, PLACE = "What you know of the number", "Where it is"


def _options(
    *,
    crop: Annotated[
        list[str] | None,
        typer.Option(
            "--crop",
            metavar="X,Y,W,H",
            help="Search only this region. Repeat it for several, as NAME=X,Y,W,H or NAME=X,Y,W,H:PATTERN.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    dial: Annotated[
        list[str] | None,
        typer.Option(
            "--dial",
            metavar="X,Y,W,H",
            help="A needle dial; X,Y,W,H:ccw if it counts anticlockwise."
            " Repeat it from the highest place down.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    rotate: Annotated[
        float | None,
        typer.Option(
            metavar="DEGREES",
            help="Turn the picture clockwise, before any crop. Any angle, 0 too, settles which way is up.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    single: Annotated[
        bool,
        typer.Option(
            "--single", help="Each picture is one number, whatever its gaps.", rich_help_panel=PLACE
        ),
    ] = False,
    largest: Annotated[
        bool, typer.Option("--largest", help="Give only the most prominent number.", rich_help_panel=PLACE)
    ] = False,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="WORDS",
            help="Give only the numbers with such a label, as in TOTAL.",
            rich_help_panel=PLACE,
        ),
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Read the printed words too.")] = False,
    word_model: Annotated[
        str, typer.Option(metavar="MODEL", help="Read words with this model file.")
    ] = "words",
    pattern: Annotated[
        str | None,
        typer.Option(
            "--pattern",
            metavar="PATTERN",
            help="Such as '#####.#'. # is a digit, * any number of digits, ? follows what is optional.",
            rich_help_panel=KNOWN,
        ),
    ] = None,
    decimals: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The last N digits follow a point, shown or not.", rich_help_panel=KNOWN
        ),
    ] = None,
    minimum: Annotated[
        float | None,
        typer.Option("--min", metavar="VALUE", help="The least it can be.", rich_help_panel=KNOWN),
    ] = None,
    maximum: Annotated[
        float | None,
        typer.Option("--max", metavar="VALUE", help="The most it can be.", rich_help_panel=KNOWN),
    ] = None,
    scale: Annotated[
        float,
        typer.Option(
            metavar="FACTOR",
            help="Multiply a meter's value. With dials alone, this is the worth of a step of the first.",
            rich_help_panel=KNOWN,
        ),
    ] = 1,
    model: Annotated[
        str, typer.Option("--model", "-m", metavar="MODEL", help="Use this model file.")
    ] = "numbers",
    min_confidence: MinConfidence = None,
) -> None:
    """Typer takes options from a function's signature."""


def with_reading_options(command: Callable[..., None]) -> Any:
    """Give a command these options, as its `**reading`. Its help lists them before its keyword-only ones."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    parameters = sorted([*inspect.signature(_options).parameters.values(), *own], key=lambda one: one.kind)
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ |= _options.__annotations__
    return command
