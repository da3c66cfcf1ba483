"""`fit` of each estimator, for a fixed number of epochs, on made-up data."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn import linear_model, neural_network
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks import mlp_speed
from benchmarks.common import CORES
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.jobs import Job, timed
from benchmarks.speed.report import timings
from digitry import nets

ROWS = (200, 4000, 40_000)


def fitting(kind: Callable, *data: np.ndarray, **settings: object) -> Callable[..., float]:
    def seconds(count: int, **threads: int) -> float:
        return timed(lambda: kind(**settings, **threads).fit(*(part[:count] for part in data)))

    return seconds


def at_its_best(seconds: Callable[[int], float]) -> Callable[[int], float]:
    """With one thread or with all, whichever is quicker."""

    def limited(count: int, threads: int) -> float:
        with threadpool_limits(threads):
            return seconds(count)

    return lambda count: min(limited(count, threads) for threads in (1, CORES))


def torch_fitting(build: Callable, loss: str, x: np.ndarray, y: np.ndarray, batch: int) -> Callable:
    """One epoch of fused Adam."""
    import torch

    def fit(count: int) -> None:
        forward, parameters = build(torch.nn)
        optimizer = torch.optim.Adam(parameters, fused=True)
        for rows, ideal in zip(
            *(torch.from_numpy(part[:count]).split(batch) for part in (x, y)), strict=True
        ):
            optimizer.zero_grad()
            getattr(torch.nn.functional, loss)(forward(rows), ideal).backward()
            optimizer.step()

    def seconds(count: int, threads: int) -> float:
        torch.set_num_threads(threads)
        return timed(partial(fit, count))

    return lambda count: min(seconds(count, threads) for threads in (1, CORES))


def _convolutional(nn) -> tuple:
    """The layers of a default `ConvClassifier`, channels last."""
    import torch

    layers = []
    for before, after in (1, 32), (32, 64), (64, 64):
        convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
        layers += [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    head = nn.Flatten(), nn.Dropout(0.1), nn.Linear(576, 128), nn.ReLU(), nn.Linear(128, 10)
    model = nn.Sequential(*layers, *head).to(memory_format=torch.channels_last)
    return lambda rows: model(rows.view(-1, 28, 28, 1).permute(0, 3, 1, 2)), model.parameters()


def _elman(nn) -> tuple:
    memory, last = nn.RNN(1, 32, batch_first=True), nn.Linear(32, 1)
    return lambda rows: last(memory(rows[..., None])[1][0])[:, 0], [*memory.parameters(), *last.parameters()]


@timings("Each estimator", peers=["scikit-learn", "torch", "jax", "minisom"])
def estimators(inputs: Inputs) -> Iterator[Job]:
    """Each estimator learns made-up data, for one epoch unless more are named. digitry's and scikit-learn's
    times are the whole of `fit`. For the MLP, PyTorch's and JAX's are their steps alone."""
    from minisom import MiniSom

    warnings.filterwarnings("ignore", "(?i).*max.*iter.*reached")
    rng, seed = inputs.rng, int(inputs.rng.integers(2**31))
    x, y = make_classification(ROWS[-1], 100, n_informative=40, n_classes=10, random_state=seed)
    x, amount = (x / x.std()).astype(np.float32), np.sin(x[:, 0]).astype(np.float32)

    perceptron = fitting(linear_model.Perceptron, x, y % 2, max_iter=10, tol=None)
    neuron = fitting(nets.Neuron, x, y % 2, max_iter=10)
    yield Job("`Neuron`, 10 epochs", "rows", ROWS, neuron, {"scikit-learn": perceptron})
    rosenblatt = fitting(nets.RosenblattClassifier, x, y, max_iter=10)
    yield Job("`RosenblattClassifier`, 10 epochs", "rows", ROWS, rosenblatt, threaded=True)

    layers = {"hidden_layer_sizes": (256, 64), "batch_size": 50, "max_iter": 1}

    def steps(fit: Callable, settings: tuple) -> Callable[[int], float]:
        return lambda count: min(
            fit(setting, x[:count], y[:count], (256, 64), 50, "adam")[0] for setting in settings
        )

    peers = {
        "scikit-learn": at_its_best(fitting(neural_network.MLPClassifier, x, y, **layers)),
        "PyTorch": steps(mlp_speed.pytorch, (1, 1, CORES)),
        "JAX": steps(mlp_speed.jax, (True, False)),
    }
    yield Job("`MLPClassifier`", "rows", ROWS, fitting(nets.MLPClassifier, x, y, **layers), peers, True)
    peers = {"scikit-learn": at_its_best(fitting(neural_network.MLPRegressor, x, amount, **layers))}
    yield Job("`MLPRegressor`", "rows", ROWS, fitting(nets.MLPRegressor, x, amount, **layers), peers, True)

    def predicting(kind: Callable) -> Callable[[int], float]:
        model, rows = kind(**layers).fit(x[:200].astype(float), y[:200]), x.astype(float)
        return lambda count: timed(partial(model.predict, rows[:count]))

    peers = {"scikit-learn": at_its_best(predicting(neural_network.MLPClassifier))}
    yield Job(
        "`MLPClassifier.predict`", "rows of float64", (1, *ROWS[1:]), predicting(nets.MLPClassifier), peers
    )

    pictures = rng.random((10_000, 784), np.float32)
    ours = fitting(nets.ConvClassifier, pictures, y[:10_000], solver="adam", max_iter=1)
    peers = {"PyTorch": torch_fitting(_convolutional, "cross_entropy", pictures, y, 128)}
    yield Job("`ConvClassifier`", "of 28×28", (128, 1000, 10_000), ours, peers, threaded=True)

    series = np.ascontiguousarray(x[:, :24])
    peers = {"PyTorch": torch_fitting(_elman, "mse_loss", series, amount, 32)}
    ours = fitting(nets.ElmanRegressor, series, amount, max_iter=1)
    yield Job("`ElmanRegressor`", "of 24 steps", ROWS, ours, peers, threaded=True)

    def minisom(count: int) -> float:
        return timed(lambda: MiniSom(10, 10, 24).train(series[:count], count, random_order=True))

    ours = fitting(nets.KohonenMap, series, algorithm="online", max_iter=1)
    yield Job("`KohonenMap`, online", "rows", ROWS, ours, {"MiniSom": minisom})

    def hopfield(units: int) -> float:
        patterns = rng.choice([-1, 1], (units // 10, units))
        cues = np.where(rng.random(patterns.shape) < 0.1, -patterns, patterns)
        return timed(lambda: nets.HopfieldMemory().fit(patterns).transform(cues))

    def agent(count: int) -> float:
        return timed(lambda: nets.Agent(random_state=0).fit("CartPole-v1", count))

    yield Job("`HopfieldMemory`, with recall", "units", (30, 300, 3000), hopfield)
    yield Job("`Agent` on CartPole", "steps", (200, 2000, 20_000), agent)
