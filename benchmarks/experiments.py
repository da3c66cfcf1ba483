"""What the kind of network, its layers, bias, momentum and its samples do to a glyph classifier."""

import argparse
import itertools
from collections.abc import Iterator

import digitry
from benchmarks.common import load_set, table_text
from benchmarks.page import PAGE
from benchmarks.results import parts_parser, run_parts, section
from digitry.plots import save_figure
from digitry.teaching.compare import Run, compare, option_text

COSTS = ("Training, s", "Forward, µs", "Size, kB")


def costs(run: Run) -> list[float]:
    return [run.training_seconds, 1e6 * run.forward_seconds, round(run.size / 1000)]


@section("Which kind of network?")
def kinds(options: argparse.Namespace) -> Iterator[str]:
    """`compare` trains its three kinds of network with their defaults."""
    rows = []
    for run in compare(load_set("digit-mnist"), threads=1).runs:
        shares = run.accuracy, run.training_accuracy, run.validation_accuracy
        rows.append(
            [run.options["net"], *(100 * share for share in shares), *costs(run), " ".join(run.flags)]
        )
    yield table_text(["Network", "Accuracy, %", "Trained", "Unseen", *COSTS, "Flags"], rows)


@section("What do layers and neurons gain?")
def layers(options: argparse.Namespace) -> Iterator[str]:
    """MLPs of several sizes learn with AdamW. Time follows the number of weights, most of which are in the
    first layer, while accuracy soon levels off."""
    hidden = [(), (30,), (100,), (300,), (1000,), (300, 100), (300, 300, 100)]
    result = compare(load_set("digit-mnist"), threads=1, net="mlp", optimizer="adamw", hidden=hidden)
    rows = [[option_text(run.options["hidden"]), 100 * run.accuracy, *costs(run)] for run in result.runs]
    yield table_text(["Hidden", "Accuracy, %", *COSTS], rows)
    if options.write:
        save_figure(result.plot(), PAGE.parent / "compare.png")
    yield "![Accuracy against the time of training and of a forward pass](compare.png)"


@section("Do bias and momentum matter?")
def momentum(options: argparse.Namespace) -> Iterator[str]:
    """An MLP of 100 sigmoids learns by SGD, from two seeds. With 1,024 inputs, the total ink can stand in for
    a bias. A momentum α makes the steps 1/(1 − α) times as long, so 0.9 acts like ten times the rate."""
    tried = {"learning_rate": (0.05, 0.5), "momentum": (0, 0.9), "bias": (True, False), "seed": (0, 1)}
    fixed = {"net": "mlp", "hidden": [(100,)], "activation": "logistic", "optimizer": "sgd"}
    runs = compare(
        load_set("digit-mnist"), threads=1, **fixed, **{name: list(own) for name, own in tried.items()}
    ).runs
    scores = {tuple(run.options[name] for name in tried): f"{100 * run.accuracy:.1f}" for run in runs}
    rows = [
        [
            str(rate),
            str(kept),
            *(f"{scores[rate, kept, bias, 0]}, {scores[rate, kept, bias, 1]}" for bias in (True, False)),
        ]
        for rate, kept in itertools.product(tried["learning_rate"], tried["momentum"])
    ]
    yield table_text(["Learning rate", "Momentum", "Accuracy with bias, %", "Without"], rows)


@section("Can a network that has seen only print read handwriting?")
def classic(options: argparse.Namespace) -> Iterator[str]:
    """This is the classic experiment: an MLP of 300 sigmoids learns by SGD on the mean squared error. What it
    has seen matters more than how well it has learnt it. The figures are percentages."""
    method = {"net": "mlp", "hidden": (300,), "activation": "logistic", "loss": "mse", "optimizer": "sgd"}
    sets = {name: load_set(name) for name in ("digit-mnist", "digit-swiss")} | {"`load_digits`": None}
    rows = []
    for name, samples in ("Plain print", {"plain": True}), ("40,000 varied samples", {"samples": 40_000}):
        model = digitry.train(**method, **samples, threads=1)
        shares = (
            model.history["accuracy"][-1],
            *(digitry.evaluate(model, own).accuracy for own in sets.values()),
        )
        rows.append([name, *(100 * float(share) for share in shares)])
    yield table_text(["Trained on", "Unseen samples of that kind", *sets], rows)


def main() -> None:
    parts = kinds, layers, momentum, classic
    run_parts(parts_parser(__doc__, parts).parse_args(), parts)


if __name__ == "__main__":
    main()
