"""`digitry train`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from digitry.cli import training_options as shared
from digitry.cli.console import progress_bar, say
from digitry.cli.options import Force, Threads, check_plot, claim_outputs
from digitry.errors import DigitryError
from digitry.files import check_output

if TYPE_CHECKING:
    from digitry.engine.loop import Callback, History

INTERRUPTED = 130
# Away from a terminal, progress takes about this many lines.
PROGRESS_LINES = 10


def train(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    alphabet: Annotated[str | None, shared.ALPHABET] = None,
    fonts: Annotated[list[Path] | None, shared.FONTS] = None,
    plain: Annotated[bool, shared.PLAIN] = False,
    samples: Annotated[int | None, shared.SAMPLES] = None,
    data: Annotated[str | None, shared.DATA] = None,
    from_model: Annotated[str | None, shared.START] = None,
    net: Annotated[str | None, shared.NET] = None,
    numbers: Annotated[bool, shared.NUMBERS] = False,
    words: Annotated[bool, shared.WORDS] = False,
    word_list: Annotated[Path | None, shared.WORD_LIST] = None,
    hidden: Annotated[str | None, shared.HIDDEN] = None,
    activation: Annotated[str | None, shared.ACTIVATION] = None,
    loss: Annotated[str | None, shared.LOSS] = None,
    optimizer: Annotated[str | None, shared.OPTIMIZER] = None,
    learning_rate: Annotated[float | None, shared.LEARNING_RATE] = None,
    momentum: Annotated[float | None, shared.MOMENTUM] = None,
    no_bias: Annotated[bool, shared.NO_BIAS] = False,
    epochs: Annotated[int | None, shared.EPOCHS] = None,
    seed: Annotated[int | None, shared.SEED] = None,
    curves: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the learning curves: .png, .svg, .pdf or .csv.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run that was stopped, given the same options.")
    ] = False,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Teach a network from fonts, real samples or both, and save it. Ctrl-C keeps the work."""
    checkpoint = output.parent / f"{output.name}.checkpoint"
    claim_outputs(context, True, output, curves)
    _check_files(output, checkpoint, curves, resume, force)
    options = shared.given(
        **{"alphabet": alphabet, "fonts": fonts, "plain": plain, "samples": samples, "data": data},
        **{"from_model": from_model, "net": net, "numbers": numbers, "activation": activation, "loss": loss},
        **{"optimizer": optimizer, "learning_rate": learning_rate, "momentum": momentum, "epochs": epochs},
        **{"words": words, "word_list": word_list},
        **{
            "seed": seed,
            "threads": threads,
            "hidden": None if hidden is None else shared.parse_hidden(hidden),
        },
    )
    if net != "rosenblatt":  # It learns in seconds, and keeps no checkpoint.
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
        raise typer.Exit(INTERRUPTED)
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
