"""`digitry train`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digitry.cli.console import INTERRUPTED, progress_bar, say
from digitry.cli.declaring import PATH, command, flag, option
from digitry.cli.options import FORCE, THREADS, check_plot, claim_outputs
from digitry.cli.training_options import NETWORK, given, parse_hidden, training_options
from digitry.errors import DigitryError
from digitry.files import check_output

if TYPE_CHECKING:
    from digitry.engine.loop import Callback, History

# Away from a terminal, progress takes about this many lines.
PROGRESS_LINES = 10


@command(
    option("--output -o", "MODEL", "The model file to write.", PATH, required=True),
    training_options(repeatable=False),
    flag("--numbers", "Train a reader of whole numbers, for `digitry read`.", group=NETWORK),
    flag("--words", "Train a reader of printed words, for `digitry read --words`.", group=NETWORK),
    option("--word-list", "FILE", "A text with words of the language, for --words.", PATH, group=NETWORK),
    option("--curves", "FILE", "Save the learning curves: .png, .svg, .pdf or .csv.", PATH),
    flag("--resume", "Go on with the run that was stopped, given the same options."),
    THREADS,
    FORCE,
)
def train(
    output: Path,
    hidden: str | None,
    no_bias: bool,
    curves: Path | None,
    resume: bool,
    force: bool,
    **options: Any,
) -> None:
    """Teach a network from fonts, real samples or both, and save it. Ctrl-C keeps the work."""
    checkpoint = output.parent / f"{output.name}.checkpoint"
    claim_outputs(True, output, curves)
    _check_files(output, checkpoint, curves, resume, force)
    options = given(**options, hidden=None if hidden is None else parse_hidden(hidden))
    if options.get("net") != "rosenblatt":  # It learns in seconds, and keeps no checkpoint.
        options["checkpoint"] = checkpoint
    if no_bias:
        options["bias"] = False

    from digitry.teaching.train import train

    if not resume:
        checkpoint.unlink(missing_ok=True)
    with _progress() as show:
        model = train(**options, callbacks=[show])
    history = model.history
    assert history is not None
    # An unfinished model does not replace an older one while the checkpoint holds the work.
    if not (history.interrupted and output.exists() and checkpoint.exists()):
        model.save(output)
        say(f"Wrote {output}")
    # A run that can go on leaves the curves to its end, so `--resume` never has to overwrite a file for them.
    if curves and len(history) and not (history.interrupted and checkpoint.exists()):
        _save_curves(history, curves)
    if history.interrupted:
        advice = " To go on, repeat the command with --resume." if checkpoint.exists() else ""
        say(f"Stopped after {len(history)} of {history.epochs} epochs.{advice}")
        raise click.exceptions.Exit(INTERRUPTED)
    checkpoint.unlink(missing_ok=True)


def _check_files(output: Path, checkpoint: Path, curves: Path | None, resume: bool, force: bool) -> None:
    if resume and not checkpoint.is_file():
        raise DigitryError(f"{checkpoint}: does not exist, so there is no run to resume")
    if checkpoint.is_file() and not (resume or force):
        raise DigitryError(
            f"{checkpoint}: holds a stopped run; add --resume to go on, or --force to start again"
        )
    check_output(output, force or resume)
    check_output(curves, force)
    check_output(checkpoint, force=True)
    if curves and curves.suffix.lower() != ".csv":
        check_plot(curves)


@contextmanager
def _progress() -> Iterator["Callback"]:
    """A callback that moves a bar on a terminal, and prints a line now and then."""
    with progress_bar("Training") as update:

        def show(history: "History") -> None:
            done, record = len(history), history.records[-1]
            update(completed=done, total=history.epochs)
            if done == history.epochs or done % max(1, history.epochs // PROGRESS_LINES) == 0:
                measures = (
                    f"{name.replace('_', ' ')} {value:.{0 if value >= 10 else 4}f}"
                    for name, value in record.items()
                    if name not in ("epoch", "seconds")
                )
                epoch = f"{done}/{history.epochs}".rjust(2 * len(str(history.epochs)) + 1)
                say(f"epoch {epoch} {record['seconds']:5.0f} s  {'  '.join(measures)}")

        yield show


def _save_curves(history: "History", path: Path) -> None:
    if path.suffix.lower() == ".csv":
        from digitry.batch.csv import write_csv

        names = list(dict.fromkeys(name for record in history.records for name in record))
        write_csv(path, [names, *([record.get(name) for name in names] for record in history.records)])
    else:
        from digitry.plots import plot_curves, save_figure

        save_figure(plot_curves(history), path)
    say(f"Wrote {path}")
