"""The commands, in the order of the help page. Each imports what it needs only when it runs."""

from importlib import import_module

import click

import digitry

COMMANDS = "read classify table watch train evaluate compare fonts samples pack export studio".split()  # noqa: SIM905


class _Commands(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """In their own order, each with the whole of its first line."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, str(one.help).split("\n")[0]) for name, one in self.commands.items()])


@click.group(
    "digitry",
    cls=_Commands,
    commands=[getattr(import_module(f"digitry.cli.{name}"), name) for name in COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog="Exit status: 0 all sure, 1 something unsure or empty, 2 an error.",
)
@click.version_option(digitry.__version__, message="%(prog)s %(version)s")
def app() -> None:
    """Read numbers from pictures with small neural networks that teach themselves from fonts."""
