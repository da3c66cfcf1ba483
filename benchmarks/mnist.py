"""The estimators on MNIST."""

import argparse
import sys
import time
from collections.abc import Iterator

import numpy as np
from sklearn.base import clone

from benchmarks.common import load_mnist, table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.nets import ConvClassifier, Distortions, MLPClassifier, RosenblattClassifier

MLP_800 = {"hidden_layer_sizes": (800,), "learning_rate": "cosine", "batch_size": 200, "alpha": 0}
RUNS = {
    "rosenblatt": (
        "Rosenblatt: 512,000 A-units, distortions, 9 views",
        RosenblattClassifier.for_pictures((28, 28), 512_000, distortions=True, views=9, max_iter=75),
    ),
    "mlp-plain": (
        "MLP: 800 ReLUs, dropout",
        MLPClassifier(**MLP_800, learning_rate_init=0.003, dropout=0.3, max_iter=25),
    ),
    "mlp-elastic": (
        "MLP: 800 ReLUs, elastic and affine distortions",
        MLPClassifier(
            **MLP_800, learning_rate_init=0.003, distortions=Distortions(elastic=0.035), max_iter=100
        ),
    ),
    "conv": ("`ConvClassifier(distortions=True)`", ConvClassifier(distortions=True)),
}


def peak_so_far() -> int:
    """Of this process, in MB."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset >> 20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


@section("MNIST")
def errors(options: argparse.Namespace) -> Iterator[str]:
    """Each estimator is fitted once, with seed 0, on the 60,000 training pictures, and scored on the 10,000
    test pictures. Chance alone moves such an error by about 0.1."""
    x_train, y_train, x_test, y_test = load_mnist()
    x_train, x_test = x_train / np.float32(255), x_test / np.float32(255)
    rows = []
    for name in options.only:
        description, model = RUNS[name]
        model.set_params(threads=options.threads, random_state=0)
        clone(model).set_params(max_iter=1).fit(x_train[:600], y_train[:600])  # compiles the kernels
        start = time.perf_counter()
        model.fit(x_train, y_train)
        wall = time.perf_counter() - start
        error = 100 * (1 - model.score(x_test, y_test))
        rows.append([description, f"{error:.2f}", round(wall), peak_so_far()])
    yield table_text(["Network", "Error, %", "Seconds of training", "Peak MB so far"], rows)


def main() -> None:
    parser = parts_parser(__doc__, [errors])
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--threads", type=int)
    run_parts(parser.parse_args(), [errors])


if __name__ == "__main__":
    main()
