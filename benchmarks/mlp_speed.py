"""MLPClassifier.fit against scikit-learn, PyTorch and JAX: `python -m benchmarks.mlp_speed`."""

import itertools
import time
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib import cpu_count
from sklearn import neural_network
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks.common import load_mnist, table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.nets import MLPClassifier

SIZES = {"small": (100,), "medium": (300, 100), "large": (800, 400)}
BATCHES = (1, 32, 200)
CLASSES, PROBE_STEPS = 10, 16


def rate(solver, batch):
    return {"adam": 0.001, "sgd": 0.001 if batch == 1 else 0.02}[solver]


def estimator(kind, threads, x, y, hidden, batch, solver):
    settings = {"solver": solver, "learning_rate_init": rate(solver, batch), "batch_size": batch}
    model = kind(hidden, alpha=0, max_iter=1, random_state=0, **settings)
    with threadpool_limits(threads):
        start = time.perf_counter()
        model.fit(x, y)
        return time.perf_counter() - start, model.predict


def starting_weights(sides):
    rng = np.random.default_rng(0)
    return [
        [(rng.uniform(-1, 1, shape) * np.sqrt(6 / (a + b))).astype(np.float32) for shape in ((a, b), b)]
        for a, b in itertools.pairwise(sides)
    ]


def pytorch(threads, x, y, hidden, batch, solver):
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    np.empty(31 << 20, np.uint8)  # Freeing a large block stops glibc from returning buffers after every step.
    layers = [
        [torch.tensor(part.T.copy(), requires_grad=True) for part in layer]
        for layer in starting_weights((x.shape[1], *hidden, CLASSES))
    ]
    kind = torch.optim.Adam if solver == "adam" else partial(torch.optim.SGD, momentum=0.9, nesterov=True)
    optimizer = kind(itertools.chain(*layers), lr=rate(solver, batch), fused=True)

    def forward(out):
        for layer in layers[:-1]:
            out = torch.nn.functional.linear(out, *layer).relu_()
        return torch.nn.functional.linear(out, *layers[-1])

    batches = list(zip(torch.from_numpy(x).split(batch), torch.from_numpy(y).split(batch), strict=True))
    start = time.perf_counter()
    for rows, labels in batches:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(forward(rows), labels).backward()
        optimizer.step()
    seconds = time.perf_counter() - start
    torch.set_flush_denormal(False)
    return seconds, lambda rows: forward(torch.from_numpy(rows)).argmax(1).numpy()


def jax(scan, x, y, hidden, batch, solver):
    import jax
    import optax

    def forward(layers, out):
        for weights, biases in layers[:-1]:
            out = jax.nn.relu(out @ weights + biases)
        return out @ layers[-1][0] + layers[-1][1]

    def loss(layers, rows, labels):
        return optax.softmax_cross_entropy_with_integer_labels(forward(layers, rows), labels).mean()

    def step(state, part):
        changes, memory = optimizer.update(jax.grad(loss)(state[0], *part), state[1])
        return optax.apply_updates(state[0], changes), memory

    def epoch(state, parts):
        return jax.lax.scan(lambda state, part: (step(state, part), None), state, parts)[0]

    kind = optax.adam if solver == "adam" else partial(optax.sgd, momentum=0.9, nesterov=True)
    optimizer, layers = (
        kind(rate(solver, batch)),
        jax.device_put(starting_weights((x.shape[1], *hidden, CLASSES))),
    )
    state, parts = (layers, optimizer.init(layers)), (x.reshape(-1, batch, x.shape[1]), y.reshape(-1, batch))
    calls = jax.block_until_ready(jax.device_put([parts] if scan else list(zip(*parts, strict=True))))
    compiled = jax.jit(epoch if scan else step, donate_argnums=0).lower(state, calls[0]).compile()
    start = time.perf_counter()
    for call in calls:
        state = compiled(state, call)
    jax.block_until_ready(state)
    return time.perf_counter() - start, lambda rows: np.argmax(jax.jit(forward)(state[0], rows), axis=1)


def sgemm_rate():
    square, times = np.ones((1536, 1536), np.float32), []
    for _ in range(6):
        start = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - start)
    return 2 * len(square) ** 3 / min(times)


def data_sets():
    x, y, x_test, y_test = load_mnist()
    x, x_test = (part.reshape(-1, 784) / np.float32(255) for part in (x, x_test))
    table, kinds = make_classification(245_000, 64, n_informative=32, n_classes=CLASSES, random_state=0)
    table = (table / table.std(axis=0)).astype(np.float32)
    return {
        "MNIST": (x, y.astype(np.int64), x_test[:5000], y_test[:5000]),
        "table": (table[5000:], kinds[5000:], table[:5000], kinds[:5000]),
    }


def race(contenders, data, hidden, batch, solver):
    """Each contender's samples a second and accuracy, and the operations that a sample needs."""
    x, y, x_test, y_test = data
    links = [a * b for a, b in itertools.pairwise((x.shape[1], *hidden, CLASSES))]
    steps = min(int(8e9 / sum(links) / (batch + 12)), 6000, len(x) // batch)

    def turn(fit, steps):
        time.sleep(0.15)  # The last contender's threads stop spinning.
        return fit(x[: steps * batch], y[: steps * batch], hidden, batch, solver)

    best, results = {}, {}
    for name, settings in contenders.items():
        # A short probe misjudges JAX, whose fixed costs differ between its settings.
        probe = steps if name == "JAX" else PROBE_STEPS + 40 // batch
        best[name] = min(settings, key=lambda fit, probe=probe: turn(fit, probe)[0])
        seconds, predict = turn(best[name], steps)
        results[name] = steps * batch / seconds, np.mean(predict(x_test) == y_test)
    for name, (speed, accuracy) in results.items():
        if steps * batch / speed < 1:
            results[name] = max(speed, steps * batch / turn(best[name], steps)[0]), accuracy
    return results, 2 * (3 * sum(links) - links[0])


@section("Training dense networks", peers=["scikit-learn", "torch", "jax"])
def dense(options) -> Iterator[str]:
    """`MLPClassifier` and its peers train with the same solver on the same samples, for at most one epoch, on
    MNIST and on a generated table of 64 features. digitry's and scikit-learn's times are the whole of `fit`;
    PyTorch's and JAX's are their steps alone, compiled beforehand. Each peer gets its faster setting: one
    thread or all, and for JAX a compiled step or the whole epoch under `lax.scan`. A turn of under a second
    is taken twice, and the better is kept. The peers' columns say how many times as fast digitry is.
    """
    threads = cpu_count(), 1
    warnings.filterwarnings("ignore", "(?i).*max.*iter.*reached")
    contenders = {
        "digitry": [partial(estimator, MLPClassifier, None)],
        "scikit-learn": [partial(estimator, neural_network.MLPClassifier, count) for count in threads],
        "PyTorch": [partial(pytorch, count) for count in threads],
        "JAX": [partial(jax, scan) for scan in (True, False)],
    }
    sets, sgemm, rows = data_sets(), sgemm_rate(), []
    for name, size, batch in itertools.product(options.data, options.size, options.batch):
        results, operations = race(contenders, sets[name], SIZES[size], batch, options.solver)
        speeds, accuracies = zip(*results.values(), strict=True)
        ratios, share = [speeds[0] / speed for speed in speeds[1:]], speeds[0] * operations / sgemm
        scores = (
            f"{100 * accuracies[0]:.1f} ({100 * min(accuracies[1:]):.1f}–{100 * max(accuracies[1:]):.1f})"
        )
        figures = [round(speeds[0]), *(f"{ratio:.1f}×" for ratio in ratios), f"{share:.0%}", scores]
        rows.append([name, "-".join(map(str, SIZES[size])), batch, *figures])
    headings = ["Samples a second", *list(contenders)[1:], "Of sgemm", "Accuracy, % (peers)"]
    yield table_text(["Data", "Hidden", "Batch", *headings], rows)
    yield f"The sgemm rate, of NumPy's product of two large matrices, was {sgemm / 1e9:.0f} GFLOP/s."


def main() -> None:
    parser = parts_parser(__doc__, [dense])
    parser.add_argument("--data", nargs="+", default=["MNIST", "table"], choices=["MNIST", "table"])
    parser.add_argument("--size", nargs="+", default=list(SIZES), choices=SIZES)
    parser.add_argument("--batch", nargs="+", default=BATCHES, type=int)
    parser.add_argument("--solver", default="adam", choices=["adam", "sgd"])
    run_parts(parser.parse_args(), [dense])


if __name__ == "__main__":
    main()
