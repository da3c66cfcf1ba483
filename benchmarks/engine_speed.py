"""Training speed of convolutional networks against PyTorch and JAX: `python -m benchmarks.engine_speed`."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

from benchmarks.common import table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.engine import AdamW, Batch, Conv, CrossEntropy, Dense, Flatten, MaxPool, Network, ReLU, Trainer

STEPS, TURNS, TURN_SECONDS, CLASSES = 6, 4, 0.4, 10


def pooled(channels, size=3):
    return [Conv(channels, size), MaxPool(), ReLU()]


# Layers before the output, the shape of a picture, and the batch size.
NETWORKS = {
    "16-32-64, 3×3, on 32×32": ([*pooled(16), *pooled(32), *pooled(64), Flatten()], (32, 32, 1), 64),
    "32-64, 5×5, and 128 dense, on 28×28": (
        [*pooled(32, 5), *pooled(64, 5), Flatten(), Dense(128), ReLU()],
        (28, 28, 1),
        128,
    ),
    "32-32-64-64, pooled after each pair, on 32×64 colour": (
        [Conv(32), ReLU(), *pooled(32), Conv(64), ReLU(), *pooled(64), Flatten()],
        (32, 64, 3),
        32,
    ),
}


def batches(shape, size, rng) -> tuple[np.ndarray, np.ndarray]:
    """A task that can be learned. On random labels most ReLUs die, which would flatter a sparse gradient."""
    digits = load_digits()
    chosen = rng.choice(len(digits.target), (STEPS, size), replace=False)
    pictures = zoom(digits.images[chosen] / 16, (1, 1, shape[0] / 8, shape[1] / 8), order=1)[..., None]
    noisy = pictures + rng.normal(0, 0.3, (STEPS, size, *shape))
    return noisy.astype(np.float32), digits.target[chosen].astype(np.int64)


def ours(network, x, y) -> Callable[[], object]:
    trainer = Trainer(network, CrossEntropy(), AdamW())
    return lambda: [trainer.learn(Batch(*batch)) for batch in zip(x, y, strict=True)]


def pytorch(network, x, y, compiled=False) -> Callable[[], object]:
    import torch
    from torch import nn

    np.empty(31 << 20, np.uint8)  # Freeing a large block stops glibc from returning buffers after every step.
    modules = []
    for index, layer in enumerate(network.layers):
        shape = getattr(network.tensors().get(f"{index}.weights"), "shape", None)
        match layer:
            case Conv():
                modules.append(nn.Conv2d(shape[2], shape[3], layer.size, padding=layer.size // 2))
            case Dense():
                modules.append(nn.Linear(*shape))
            case _:
                modules.append(
                    {MaxPool: nn.MaxPool2d(2), ReLU: nn.ReLU(inplace=True), Flatten: nn.Flatten()}[
                        type(layer)
                    ]
                )
    model = nn.Sequential(*modules).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    forward = torch.compile(model) if compiled else model
    pictures = [
        torch.from_numpy(batch).permute(0, 3, 1, 2).to(memory_format=torch.channels_last) for batch in x
    ]

    def learn():
        for batch, labels in zip(pictures, torch.from_numpy(y), strict=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(forward(batch), labels).backward()
            optimizer.step()

    return learn


def jax(network, x, y) -> Callable[[], object]:
    import jax
    import optax

    def loss(weights, out, labels):
        for index, layer in enumerate(network.layers):
            w, b = weights.get(f"{index}.weights"), weights.get(f"{index}.biases")
            match layer:
                case Conv():
                    out = (
                        jax.lax.conv_general_dilated(
                            out, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
                        )
                        + b
                    )
                case Dense():
                    out = out @ w + b
                case MaxPool():  # Much faster to differentiate than reduce_window.
                    out = out.reshape(len(out), out.shape[1] // 2, 2, out.shape[2] // 2, 2, -1).max((2, 4))
                case ReLU():
                    out = jax.nn.relu(out)
                case Flatten():
                    out = out.reshape(len(out), -1)
        return optax.softmax_cross_entropy_with_integer_labels(out, labels).mean()

    def update(state, batch):
        changes, memory = adam.update(jax.grad(loss)(state[0], *batch), state[1])
        return optax.apply_updates(state[0], changes), memory

    adam, weights = optax.adam(1e-3), jax.tree.map(jax.numpy.array, network.tensors())
    step, state = jax.jit(update, donate_argnums=0), (weights, adam.init(weights))
    pairs = jax.device_put(list(zip(x, y, strict=True)))

    def learn():
        nonlocal state
        for batch in pairs:
            state = step(state, batch)
        jax.block_until_ready(state)

    return learn


def samples_a_second(learn: Callable[[], object], samples: int) -> int:
    time.sleep(0.05)  # The last contender's threads stop spinning.
    start, rounds = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < TURN_SECONDS:
        learn()
        rounds += 1
    return round(rounds * samples / seconds)


@section("Training convolutional networks", peers=["torch", "jax"])
def convolutional(options) -> Iterator[str]:
    """The figures are samples a second of training with Adam in float32, on the same layers and batches:
    scikit-learn's digits, enlarged and with noise added.
    The contenders take four turns of at least 0.4 s each, and keep their best. PyTorch has channels-last
    tensors, pooling before ReLU, fused Adam and a malloc that keeps its pages. JAX has the whole step under
    `jit`, with donated buffers.
    """
    rng, rows = np.random.default_rng(0), []
    for name, (layers, shape, size) in NETWORKS.items():
        network = Network([*layers, Dense(CLASSES)], shape, rng=rng)
        x, y = batches(shape, size, rng)
        contenders = {
            "JAX": jax(network, x, y),
            "PyTorch": pytorch(network, x, y),
            "digitry": ours(network, x, y),
        }
        if options.compile:
            contenders["torch.compile"] = pytorch(network, x, y, compiled=True)
        rates = dict.fromkeys(contenders, 0)
        for _ in range(TURNS):
            for contender, learn in contenders.items():
                rates[contender] = max(rates[contender], samples_a_second(learn, y.size))
        fastest = max(rate for contender, rate in rates.items() if contender != "digitry")
        rows.append([name, size, *rates.values(), f"{rates['digitry'] / fastest:.2f}×"])
    yield table_text(["Convolutions", "Batch", *rates, "Against the fastest"], rows)


def main() -> None:
    parser = parts_parser(__doc__, [convolutional])
    parser.add_argument("--compile", action="store_true", help="try torch.compile too: a minute a network")
    run_parts(parser.parse_args(), [convolutional])


if __name__ == "__main__":
    main()
