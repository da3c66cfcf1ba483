"""`digitry evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from digitry.batch.forms import printable
from digitry.cli.console import print_table, progress_bar, say
from digitry.cli.declaring import PATH, argument, command, option
from digitry.cli.options import (
    DATASET_HELP,
    FORCE,
    JSON,
    MIN_CONFIDENCE,
    THREADS,
    check_plot,
    claim_outputs,
    model_option,
)
from digitry.cli.results import print_json

if TYPE_CHECKING:
    from digitry.teaching.evaluation import Evaluation

LISTED = 8


@command(
    argument("dataset", "[DATASET]", DATASET_HELP, required=False),
    model_option(None),
    option("--mistakes", "FILE.png", "Draw the worst mistakes.", PATH),
    option("--plot", "FILE.png", "Draw confusions and calibration.", PATH),
    JSON,
    MIN_CONFIDENCE,
    THREADS,
    FORCE,
)
def evaluate(mistakes: Path | None, plot: Path | None, as_json: bool, force: bool, **options: Any) -> None:
    """Measure a model on labelled pictures: accuracy, confusions, calibration and the worst mistakes.

    With no DATASET, uses the handwriting that scikit-learn carries.
    Of a set with a training and a test half, uses the test half.
    """
    from digitry.teaching.evaluate import evaluate

    claim_outputs(force, mistakes, plot)
    check_plot(mistakes)
    check_plot(plot)
    with progress_bar("Pictures") as update:
        result = evaluate(**options, progress=lambda done, total: update(completed=done, total=total))
    if as_json:
        print_json(result.to_dict())
    else:
        _print_report(result)
    for path, draw in (mistakes, result.plot_mistakes), (plot, result.plot):
        if path:
            from digitry.plots import save_figure

            save_figure(draw(), path)
            say(f"Wrote {path}")


def _print_report(result: "Evaluation") -> None:
    count, sure = len(result.texts), result.sure_accuracy
    print(f"Data set     {printable(result.dataset.origin)}")
    print(f"Accuracy     {result.accuracy:.2%} ({result.right.sum():,} of {count:,})")
    if result.lines:
        print(f"Digits only  {result.digit_accuracy:.2%} (signs and separators aside)")
    print(
        f"Sure         {result.sure_share:.2%}" + (f", of which {sure:.2%} right" if sure is not None else "")
    )
    print(f"Calibration  confidence is {result.calibration_error:.2%} from accuracy, on average\n")
    print_table(
        ["Confidence", "Pictures", "Mean", "Right"],
        [
            (
                f"{band.low:.2f} to {band.high:.2f}",
                f"{band.count:,}",
                f"{band.confidence:.1%}",
                f"{band.accuracy:.1%}",
            )
            for band in result.calibration
        ],
    )
    if result.right.all():
        return
    print()
    confusions = result.commonest_confusions(LISTED)
    print_table(
        ["Label", "Read as", "Times"], [(_shown(true), _shown(read), n) for true, read, n in confusions]
    )
    print()
    print_table(
        ["Worst mistakes", "Label", "Read as", "Confidence"],
        [
            (one.name, _shown(one.label), _shown(one.text), f"{one.confidence:.3f}")
            for one in result.mistakes(LISTED)
        ],
    )


def _shown(text: str) -> str:
    return text or "nothing"
