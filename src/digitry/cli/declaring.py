"""Declaring a command with click, so that its help has its options in groups."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)


class _Option(click.Option):
    """It stands under the heading `group` in the help. If it can repeat, it gives a list, or else None."""

    def __init__(self, names: Any, group: str = "Options", **settings: Any) -> None:
        super().__init__(names, **settings)
        self.group = group

    def process_value(self, context: click.Context, value: Any) -> Any:
        value = super().process_value(context, value)
        return (list(value) or None) if isinstance(value, tuple) else value


class _Command(click.Command):
    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[Any]] = {}
        for one in self.get_params(context):
            if isinstance(one, click.Option):
                groups.setdefault(getattr(one, "group", "Options"), []).append(one.get_help_record(context))
        for heading in sorted(groups, key=lambda heading: heading == "Options"):
            with formatter.section(heading):
                formatter.write_dl(groups[heading])


def argument(name: str, metavar: str, help: str, **settings: Any) -> Decorator:
    return click.argument(name, metavar=metavar, help=help, **settings)


def option(names: str, metavar: str, help: str, type: Any = str, **settings: Any) -> Decorator:
    """`names` are such as "--output -o". One with no dash names the function's parameter."""
    return click.option(
        *names.split(), cls=_Option, metavar=metavar, help=help, type=type, show_default=True, **settings
    )


def flag(names: str, help: str, **settings: Any) -> Decorator:
    return click.option(*names.split(), cls=_Option, is_flag=True, help=help, **settings)


def together(*declarations: Decorator) -> Decorator:
    """Several arguments and options as one, in the order of the help."""
    return lambda function: reduce(lambda inner, declare: declare(inner), reversed(declarations), function)


def command(*declarations: Decorator) -> Decorator:
    """Make a function a command, which gets these arguments and options by name."""
    return together(click.command(cls=_Command), *declarations)
