"""`digitry compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digitry.cli.console import INTERRUPTED, print_table, progress_bar, say
from digitry.cli.declaring import PATH, argument, command, flag, option
from digitry.cli.options import DATASET_HELP, FORCE, SCHEDULER, THREADS, check_plot, claim_outputs
from digitry.cli.training_options import METHOD, given, parse_hidden, training_options

if TYPE_CHECKING:
    from digitry.teaching.compare import Comparison


@command(
    argument(
        "dataset",
        "[DATASET]",
        f"What to measure on, if not scikit-learn's digits. {DATASET_HELP}",
        required=False,
    ),
    training_options(repeatable=True),
    flag("--bias", "With --no-bias: try both.", group=METHOD),
    option("--output -o", "FILE", "Save the table as CSV.", PATH),
    option("--plot", "FILE", "Save accuracy against time: .png, .svg or .pdf.", PATH),
    THREADS,
    SCHEDULER,
    FORCE,
)
def compare(
    hidden: list[str] | None,
    bias: bool,
    no_bias: bool,
    output: Path | None,
    plot: Path | None,
    force: bool,
    **options: Any,
) -> None:
    """Train every combination of repeated options on the same samples; compare accuracy, time and size."""
    claim_outputs(force, output, plot)
    check_plot(plot)
    options = given(
        **options, hidden=list(map(parse_hidden, hidden or ())), bias=[True] * bias + [False] * no_bias
    )

    from digitry.teaching.compare import compare

    with progress_bar("Comparing") as update:
        result = compare(
            report=lambda so_far: update(completed=len(so_far.runs), total=so_far.planned),
            **options,
        )
    if result.runs:
        _print(result)
        _save(result, output, plot)
    if len(result.runs) < result.planned:
        say(f"Stopped after {len(result.runs)} of {result.planned} runs.")
        raise click.exceptions.Exit(INTERRUPTED)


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
