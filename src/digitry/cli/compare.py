"""`digitry compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from digitry.cli import training_options as shared
from digitry.cli.console import print_table, progress_bar, say
from digitry.cli.options import DATASET_HELP, Force, Scheduler, Threads, check_plot, claim_outputs
from digitry.cli.train import INTERRUPTED

if TYPE_CHECKING:
    from digitry.teaching.compare import Comparison

BIAS = typer.Option("--bias", help="With --no-bias: try both.", rich_help_panel=shared.METHOD)


def compare(
    context: typer.Context,
    dataset: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATASET]", help=f"What to measure on, if not scikit-learn's digits. {DATASET_HELP}"
        ),
    ] = None,
    alphabet: Annotated[str | None, shared.ALPHABET] = None,
    fonts: Annotated[list[Path] | None, shared.FONTS] = None,
    plain: Annotated[bool, shared.PLAIN] = False,
    samples: Annotated[list[int] | None, shared.SAMPLES] = None,
    data: Annotated[str | None, shared.DATA] = None,
    from_model: Annotated[str | None, shared.START] = None,
    net: Annotated[list[str] | None, shared.NET] = None,
    hidden: Annotated[list[str] | None, shared.HIDDEN] = None,
    activation: Annotated[list[str] | None, shared.ACTIVATION] = None,
    loss: Annotated[list[str] | None, shared.LOSS] = None,
    optimizer: Annotated[list[str] | None, shared.OPTIMIZER] = None,
    learning_rate: Annotated[list[float] | None, shared.LEARNING_RATE] = None,
    momentum: Annotated[list[float] | None, shared.MOMENTUM] = None,
    no_bias: Annotated[bool, shared.NO_BIAS] = False,
    bias: Annotated[bool, BIAS] = False,
    epochs: Annotated[list[int] | None, shared.EPOCHS] = None,
    seed: Annotated[list[int] | None, shared.SEED] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the table as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save accuracy against time: .png, .svg or .pdf.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Train every combination of repeated options on the same samples; compare accuracy, time and size."""
    claim_outputs(context, force, output, plot)
    check_plot(plot)
    options = shared.given(
        **{"alphabet": alphabet, "fonts": fonts, "plain": plain, "samples": samples, "data": data},
        **{"from_model": from_model, "net": net, "activation": activation, "loss": loss, "epochs": epochs},
        **{"optimizer": optimizer, "learning_rate": learning_rate, "momentum": momentum, "seed": seed},
        hidden=[shared.parse_hidden(text) for text in hidden or ()],
        bias=[True] * bias + [False] * no_bias,
    )

    from digitry.teaching.compare import compare

    with progress_bar("Comparing") as update:
        result = compare(
            dataset,
            threads=threads,
            scheduler=scheduler,
            report=lambda so_far: update(completed=len(so_far.runs), total=so_far.planned),
            **options,
        )
    if result.runs:
        _print(result)
        _save(result, output, plot)
    if len(result.runs) < result.planned:
        say(f"Stopped after {len(result.runs)} of {result.planned} runs.")
        raise typer.Exit(INTERRUPTED)


def _print(result: "Comparison") -> None:
    columns = {
        "accuracy %": ("accuracy", 100, ".1f"),
        "trained %": ("training_accuracy", 100, ".1f"),
        "unseen %": ("validation_accuracy", 100, ".1f"),
        "training s": ("training_seconds", 1, ".1f"),
        "forward µs": ("forward_seconds", 1e6, ".1f"),
        "size kB": ("size", 1e-3, ",.0f"),
    }
    rows = [
        [
            *(record[name] or "-" for name in result.varied),
            *(
                "-" if record[key] is None else format(record[key] * unit, form)
                for key, unit, form in columns.values()
            ),
            record["flags"],
        ]
        for record in result.records()
    ]
    print_table([*(name.replace("_", " ") for name in result.varied), *columns, "flags"], rows)
    say(f"Accuracy is on {result.measured_on}; trained and unseen are samples of the kind that was learned.")


def _save(result: "Comparison", output: Path | None, plot: Path | None) -> None:
    if output:
        from digitry.batch.csv import write_csv

        records = result.records()
        write_csv(output, [list(records[0]), *(record.values() for record in records)])
        say(f"Wrote {output}")
    if plot:
        from digitry.plots import save_figure

        save_figure(result.plot(), plot)
        say(f"Wrote {plot}")
