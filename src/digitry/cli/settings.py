"""`--settings FILE.toml`: a file's keys become the defaults of a command's options.

A key is an option's long name, or an argument's name. Keys at the top serve every command that has them,
and those under a heading such as `[watch]` serve that command alone.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from digitry.errors import DigitryError

MOST_BYTES = 1 << 20
FORMATS = ("as_json", "as_csv", "cells")
"""Flags that exclude one another, so that one on the command line takes the place of the file's."""


def take_settings(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    commands = context.find_root().command.commands  # type: ignore[attr-defined]
    keys = {name: own for name, command in commands.items() if (own := _keys(command)).pop("settings", None)}
    shared = _parsed(path)
    sections = {name: shared.pop(name) for name in keys if isinstance(shared.get(name), dict)}
    _check_keys(path, shared, {key for own in keys.values() for key in own})
    for name, section in sections.items():
        _check_keys(path, section, set(keys[name]))

    own, defaults = keys[str(context.command.name)], dict[str, Any]()
    for key, value in (*shared.items(), *sections.get(str(context.command.name), {}).items()):
        if parameter := own.get(key.replace("_", "-")):
            typed = _as_typed(f"{path}: {key}", value, parameter, context)
            defaults[parameter.name] = (
                partial(_format, context, typed) if parameter.name in FORMATS else typed
            )
    context.default_map = defaults


def _parsed(path: Path) -> dict[str, Any]:
    import tomllib

    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise DigitryError(f"{path}: is over the limit of {MOST_BYTES:,} bytes for settings")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise DigitryError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise DigitryError(f'{path}: is not TOML: {error}. A line is key = "text" or key = 1.5') from error


def _keys(command: Any) -> dict[str, Any]:
    return {max(parameter.opts, key=len).removeprefix("--"): parameter for parameter in command.params}


def _check_keys(path: Path, given: Mapping[str, Any], known: set[str]) -> None:
    from difflib import get_close_matches

    for key in given:
        if key.replace("_", "-") not in known:
            hint = "".join(f"; did you mean {name}?" for name in get_close_matches(key.lower(), known, 1))
            raise DigitryError(f"{path}: {key} is not an option{hint}")


def _as_typed(place: str, value: Any, parameter: Any, context: click.Context) -> Any:
    """The value as the command line would have it, so that both are checked and converted alike."""
    if getattr(parameter, "is_flag", False):
        if not isinstance(value, bool):
            raise DigitryError(f"{place}: must be true or false, without quotes")
        return value
    several = isinstance(value, list) and not _is_box(value)
    repeats = parameter.multiple or parameter.nargs < 0
    if several and not repeats:
        raise DigitryError(f"{place}: takes one value, not a list")
    texts = [_text(place, item) for item in (value if several else [value])]
    typed = texts if repeats else texts[0]
    try:
        parameter.process_value(context, typed)
    except click.BadParameter as error:
        raise DigitryError(f"{place}: {error.message}") from error
    return typed


def _is_box(value: list[Any]) -> bool:
    return len(value) == 4 and all(type(item) is int for item in value)


def _text(place: str, value: Any) -> str:
    if isinstance(value, list) and _is_box(value):
        return ",".join(map(str, value))
    if type(value) not in (str, int, float) or "\0" in str(value):
        raise DigitryError(f"{place}: must be a number, or text in quotes")
    return str(value)


def _format(context: click.Context, wanted: bool) -> bool:
    """Options on the command line are taken before any default is asked for."""
    sources = [context.get_parameter_source(name) for name in FORMATS]
    return wanted and not any(source and source.name == "COMMANDLINE" for source in sources)
