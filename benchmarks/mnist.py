"""The estimators on MNIST: `python -m benchmarks.mnist [NAME ...] [--threads N]`.

Each is fitted once on the 60,000 training pictures, and scored on the 10,000 test pictures.
"""

import argparse
import sys
import time

import numpy as np
from sklearn.base import clone

from benchmarks.common import load_mnist, print_table
from digitry.nets import ConvClassifier, Distortions, MLPClassifier, RosenblattClassifier

MLP_800 = {"hidden_layer_sizes": (800,), "learning_rate": "cosine", "batch_size": 200, "alpha": 0}
RUNS = {
    "rosenblatt": (
        0.6,
        RosenblattClassifier.for_pictures((28, 28), 512_000, distortions=True, views=9, max_iter=75),
    ),
    "mlp-plain": (1.6, MLPClassifier(**MLP_800, learning_rate_init=0.003, dropout=0.3, max_iter=25)),
    "mlp-elastic": (
        0.7,
        MLPClassifier(
            **MLP_800, learning_rate_init=0.003, distortions=Distortions(elastic=0.035), max_iter=100
        ),
    ),
    "conv": (0.5, ConvClassifier(distortions=True)),
}


def peak_so_far() -> int:
    """Of this process, in MB."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset >> 20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RUNS))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    x_train, y_train, x_test, y_test = load_mnist()
    x_train, x_test = x_train / np.float32(255), x_test / np.float32(255)
    rows = []
    for name in options.names or RUNS:
        target, model = RUNS[name]
        model.set_params(threads=options.threads, random_state=0)
        clone(model).set_params(max_iter=1).fit(x_train[:600], y_train[:600])  # compiles the kernels
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(x_train, y_train)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        error = 100 * (1 - model.score(x_test, y_test))
        rows.append([name, f"{error:.2f}", target, wall, cpu, peak_so_far()])
    print_table(["Network", "Error, %", "Target", "Seconds", "CPU seconds", "Peak MB so far"], rows)


if __name__ == "__main__":
    main()
