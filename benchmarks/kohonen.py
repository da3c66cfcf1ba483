"""KohonenMap against MiniSom at equal quantisation error."""

import argparse
import time
from collections.abc import Iterator
from functools import partial

from minisom import MiniSom
from sklearn.datasets import load_digits, load_sample_image
from threadpoolctl import threadpool_limits

from benchmarks.common import load_mnist, table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.nets import KohonenMap

RADIUS = 2.0
FINAL_RADIUS = RADIUS / 3  # where MiniSom's schedule ends
EPOCHS = (1, 2, 3, 5, 8, 12)


def minisom(X, side, epochs, batch, pca):
    whole_steps = {"learning_rate": 1.0, "decay_function": lambda rate, step, steps: rate}
    rate = whole_steps if batch else {"decay_function": "linear_decay_to_zero"}
    som = MiniSom(side, side, X.shape[1], sigma=RADIUS, random_seed=0, **rate)
    (som.pca_weights_init if pca else som.random_weights_init)(X)
    if batch:
        som.train_batch_offline(X, epochs)
    else:
        som.train(X, epochs * len(X), random_order=True)
    return som


def ours(X, side, epochs, algorithm):
    settings = {"radius": RADIUS, "final_radius": FINAL_RADIUS, "max_iter": epochs, "random_state": 0}
    return KohonenMap((side, side), algorithm=algorithm, threads=1, **settings).fit(X)


def to_reach(goal, fit, X, side):
    """Whether `goal` is missed, and the seconds and topographic error of the shortest run to reach it."""
    for epochs in EPOCHS:
        start = time.process_time()
        som = fit(X, side, epochs)
        seconds, error = time.process_time() - start, som.quantization_error(X)
        if error <= goal:
            break
    return error > goal, seconds, som.topographic_error(X)


@section("Kohonen's map", peers=["minisom"])
def race(options: argparse.Namespace) -> Iterator[str]:
    """The table gives the CPU milliseconds, on one thread, to come within 1% of the quantisation error that
    MiniSom's online rule has after five epochs. The topographic error is in brackets. Each mode gets the
    fewest epochs that reach the goal, and MiniSom the better of its two starts. Every map ends at the same
    radius, since a smaller one buys a lower error with a rougher map."""
    colours = load_sample_image("china.jpg").reshape(-1, 3)[::50] / 255
    sets = {
        "colours": (colours, 20),
        "digits": (load_digits().data / 16, 10),
        "MNIST": (load_mnist()[0][:2000].reshape(-1, 784) / 255, 10),
    }
    modes = {
        "MiniSom online": [partial(minisom, batch=False, pca=pca) for pca in (False, True)],
        "MiniSom batch": [partial(minisom, batch=True, pca=pca) for pca in (False, True)],
        "digitry online": [partial(ours, algorithm="online")],
        "digitry batch": [partial(ours, algorithm="batch")],
    }
    rows = []
    with threadpool_limits(1):
        for algorithm in "online", "batch":
            ours(colours, 2, 1, algorithm)  # compiles the kernels
        for name, (X, side) in sets.items():
            goal = 1.01 * min(fit(X, side, 5).quantization_error(X) for fit in modes["MiniSom online"])
            rows.append([f"{name}, {len(X):,}×{X.shape[1]}", f"{side}×{side}"])
            for fits in modes.values():
                missed, seconds, twisted = min(to_reach(goal, fit, X, side) for fit in fits)
                rows[-1].append(f"{'over ' * bool(missed)}{1000 * seconds:,.0f} ({twisted:.2f})")
    yield table_text(["Data", "Map", *modes], rows)


def main() -> None:
    run_parts(parts_parser(__doc__, [race]).parse_args(), [race])


if __name__ == "__main__":
    main()
