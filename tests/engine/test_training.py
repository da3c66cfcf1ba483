import pickle
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from digitry.engine import (
    CTC,
    MSE,
    SGD,
    AdamW,
    Batch,
    BatchNorm,
    Conv,
    Cosine,
    CrossEntropy,
    Dense,
    Dropout,
    Flatten,
    Loss,
    MaxPool,
    Muon,
    Network,
    OneCycle,
    ReLU,
    Residual,
    Softmax,
    Tanh,
    Trainer,
    Trapezoid,
    backpropagate,
    run_epochs,
)
from digitry.engine.backend.team import Pace
from digitry.errors import DigitryError, DivergenceError

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 8, 8, 1)).astype(np.float32)
Y = (X[:, :4].mean((1, 2, 3)) > X[:, 4:].mean((1, 2, 3))).astype(int)


def cnn():
    layers = [Conv(16), MaxPool(), BatchNorm(), ReLU(), Residual([Conv(16), ReLU()]), Flatten(), Dropout(0.2)]
    return Network([*layers, Dense(2), Softmax()], (8, 8, 1), rng=np.random.default_rng(1))


def mlp(inputs=300):
    return Network([Dense(70), Tanh(), Dense(3)], (inputs,), rng=np.random.default_rng(1))


def trainer(threads=2, seed=0):
    return Trainer(cnn(), CrossEntropy(), Muon(0.01), OneCycle(140), threads=threads, seed=seed)


def source(epoch):
    order = np.random.default_rng(epoch).permutation(50)
    return [Batch(X, Y, size=8, order=part) for part in (order[:16], order[16:])]


def same(one, other):
    return all((value == other.tensors()[name]).all() for name, value in one.tensors().items())


def momentum_rule(nesterov):
    def rule(w, g, memory, step, rate):
        memory["v"] = 0.8 * memory.get("v", 0) - rate * (g + 0.1 * w * (w.ndim > 1))
        return w + (0.8 * memory["v"] - rate * (g + 0.1 * w * (w.ndim > 1)) if nesterov else memory["v"])

    return rule


def adam_rule(w, g, memory, step, rate):
    memory["m"], memory["v"] = 0.9 * memory.get("m", 0) + 0.1 * g, 0.999 * memory.get("v", 0) + 0.001 * g * g
    m, v = memory["m"] / (1 - 0.9**step), memory["v"] / (1 - 0.999**step)
    return w * (1 - rate * 0.5 * (w.ndim > 1)) - rate * m / (np.sqrt(v) + 1e-4)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize(
    ("optimizer", "rule"),
    [
        (SGD(0.01, 0.8, l2=0.1), momentum_rule(nesterov=False)),
        (SGD(0.01, 0.8, nesterov=True, l2=0.1), momentum_rule(nesterov=True)),
        (AdamW(0.01, weight_decay=0.5, epsilon=1e-4), adam_rule),
    ],
)
def test_optimisers_follow_their_published_rules(optimizer, rule, size, threads):
    rng = np.random.default_rng(2)
    x, y, order = rng.normal(size=(10, 300)), rng.normal(size=(10, 3)), rng.permutation(10)
    network, twin, memory = mlp(), mlp(), {}
    Trainer(network, MSE(), optimizer, lambda step: 1 / (1 + step), threads=threads).learn(
        Batch(x, y, size=size, order=order)
    )
    for step, first in enumerate(range(0, 10, size), 1):
        taken = order[first : first + size]
        for name, gradient in backpropagate(twin, MSE(), x[taken], y[taken]).gradients.items():
            value = twin.tensors()[name]
            value[...] = rule(value, gradient, memory.setdefault(name, {}), step, 0.01 / step)
    for name, value in network.tensors().items():
        np.testing.assert_allclose(value, twin.tensors()[name], atol=3e-5)


def test_muon_steps_along_the_gradient_with_its_singular_values_evened_out():
    network, rng = mlp(200), np.random.default_rng(3)
    x, y = rng.normal(size=(400, 200)), rng.normal(size=(400, 3))
    before, gradient = network.tensors()["0.weights"].copy(), backpropagate(network, MSE(), x, y).gradients
    Trainer(network, MSE(), Muon(0.01)).learn(Batch(x, y))
    left, sizes, right = np.linalg.svd(gradient["0.weights"], full_matrices=False)
    evened = np.diag(left.T @ (before - network.tensors()["0.weights"]) @ right.T) / (0.01 * 0.2 * 200**0.5)
    large = sizes > sizes[0] / 50
    assert large.sum() > 10
    assert evened[large].min() > 0.6
    assert evened.max() < 1.25


def test_a_network_learns_and_the_history_holds_its_validation():
    learner = trainer()
    history = learner.fit(
        source, 20, validate=lambda: {"accuracy": (learner.network.predict(X).argmax(1) == Y).mean()}
    )
    assert history["epoch"] == list(range(1, 21))
    assert history["loss"][-1] < history["loss"][0] / 5
    assert history["accuracy"][-1] == 1


def test_the_same_seed_and_threads_give_the_same_weights():
    runs = [trainer(3), trainer(3), trainer(3, seed=1)]
    for run in runs:
        run.fit(source, 3)
    assert same(runs[0].network, runs[1].network)
    assert not same(runs[0].network, runs[2].network)


def test_fixed_shares_give_the_same_weights_on_any_number_of_threads():
    runs = [Trainer(cnn(), CrossEntropy(), Muon(0.01), threads=threads, shares=4) for threads in (1, 2, 3, 8)]
    for run in runs:
        run.fit(source, 2)
    assert all(same(run.network, runs[0].network) for run in runs)


def test_a_crowded_machine_gives_the_same_weights(monkeypatch):
    runs = []
    for crowded in False, True:
        monkeypatch.setattr(
            Pace, "together", property(lambda _, way=not crowded: way, lambda *_: None), False
        )
        runs += [trainer(3), Trainer(mlp(), MSE(), AdamW(), threads=2)]
        runs[-2].fit(source, 2)
        runs[-1].learn(Batch(X.reshape(-1)[:3000].reshape(10, 300), X[:10, 0, :3, 0], size=2))
    assert same(runs[0].network, runs[2].network)
    assert same(runs[1].network, runs[3].network)


def test_ctrl_c_keeps_the_work_and_the_resumed_run_ends_like_an_unbroken_one(tmp_path):
    def interrupted(epoch):
        first, second = source(epoch)
        yield first
        if epoch == 2:
            signal.raise_signal(signal.SIGINT)
        yield second

    unbroken, stopped, resumed = trainer(), trainer(), trainer()
    expected = unbroken.fit(source, 4)
    history = stopped.fit(interrupted, 4, checkpoint=tmp_path / "run")
    assert (history.interrupted, len(history), stopped.steps) == (True, 2, 16)
    assert resumed.fit(source, 4, checkpoint=tmp_path / "run")["loss"] == expected["loss"]
    assert same(resumed.network, unbroken.network)


def test_a_foreign_or_damaged_checkpoint_is_refused_and_left_alone(tmp_path):
    trainer().fit(source, 1, checkpoint=tmp_path / "run")
    (tmp_path / "damaged").write_bytes(b"nonsense")
    for name in "run", "damaged":
        before = (tmp_path / name).read_bytes()
        with pytest.raises(DigitryError, match=f"{name}: cannot resume"):
            trainer(seed=5).fit(source, 2, checkpoint=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_pickled_trainer_goes_on_where_it_was():
    original = trainer()
    original.fit(source, 1)
    copy = pickle.loads(pickle.dumps(original))
    assert original.learn(Batch(X, Y, size=10)) == copy.learn(Batch(X, Y, size=10))
    assert same(original.network, copy.network)


def test_a_network_with_new_outputs_keeps_those_that_are_named():
    x, old = X.reshape(50, 64), mlp(64)
    new = old.with_outputs([2, None, 0, None], rng=rng)
    assert new.predict(x).shape == (50, 4)
    np.testing.assert_allclose(new.predict(x)[:, [0, 2]], old.predict(x)[:, [2, 0]], atol=1e-6)


def test_a_callback_ends_the_training_after_the_others_have_seen_the_epoch():
    seen = []
    history = run_epochs(
        lambda epoch: {}, 9, callbacks=[lambda run: len(run) == 3, lambda run: seen.append(len(run))]
    )
    assert (len(history), seen) == (3, [1, 2, 3])


def test_divergence_says_what_to_change():
    x = np.random.default_rng(0).normal(size=(200, 300)) * 500
    with pytest.raises(DivergenceError, match=r"learning rate \(it is 50\).*momentum.*scale the data"):
        Trainer(mlp(), MSE(), SGD(50, 0.9)).learn(Batch(x, x[:, :3], size=2))
    with pytest.raises(DigitryError, match="NaN"):
        Trainer(mlp(), MSE(), SGD()).learn(Batch(x * np.nan, x[:, :3]))


def test_a_loss_written_in_python_trains_like_the_compiled_one():
    class Squares(Loss):
        def __call__(self, outputs, targets):
            return ((outputs - targets) ** 2).mean(1), 2 * (outputs - targets) / 3

    batch = Batch(X.reshape(50, 64), X[:, 0, :3, 0], size=10)
    found, expected = (Trainer(mlp(64), loss, SGD(), threads=2).learn(batch) for loss in (Squares(), MSE()))
    assert found == pytest.approx(expected, rel=1e-5)
    with pytest.raises(NotImplementedError):
        Trainer(mlp(64), Loss(), SGD(), threads=2).learn(batch)


def test_a_compiled_loss_can_be_called_on_arrays():
    losses, gradient = CTC()(np.zeros((1, 2, 2)), [[1]])  # of four paths, all but blank-blank spell "1"
    assert losses == pytest.approx([-np.log(3 / 4)])
    np.testing.assert_allclose(gradient, [[[1 / 2 - 1 / 3, 1 / 2 - 2 / 3]] * 2], atol=1e-6)


def test_schedules_rise_and_fall_to_zero():
    assert Cosine(100)(np.array([0, 50, 100])) == pytest.approx([1, 0.5, 0])
    assert OneCycle(100)(np.array([9, 19, 60, 500])) == pytest.approx([0.5, 1, 0.5, 0])
    assert Trapezoid(100, 0.1, 0.2)(np.array([4, 50, 90, 500])) == pytest.approx([0.5, 1, 0.5, 0])


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (Batch(X[:, :7], Y), r"shape \(8, 8, 1\), not \(7, 8, 1\)"),
        (Batch(X, Y[:3]), "50 samples, 3 targets"),
        (Batch(X[:0], Y[:0]), "0 samples"),
        (Batch(X, Y + 1), "from 0 to 1"),
        (Batch(X, np.zeros((50, 3))), "do not match"),
        (Batch(X, Y, weights=[1]), "weights of shape"),
        (Batch(X, Y, order=[50]), "from 0 to 49"),
        (Batch(X, Y, order=[-1]), "from 0 to 49"),
        (Batch(X, Y, size=0), "at least 1"),
    ],
)
def test_shapes_are_checked_before_a_kernel_runs(batch, message):
    with pytest.raises(DigitryError, match=message):
        trainer().learn(batch)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Dense(0), "units must be a whole number from 1"),
        (lambda: Dropout(1), "rate must be a number from 0 to below 1"),
        (lambda: Conv(4, (3, 0)), "size must be"),
        (lambda: SGD(float("nan")), "learning_rate must be"),
        (lambda: Network([Conv(4)], (9,), rng=rng), "takes pictures"),
        (lambda: Network([MaxPool(4)], (3, 3, 1), rng=rng), "only 3×3 pixels"),
        (lambda: Network([Flatten(), Dense(2)], (8, None, 1), rng=rng), "need a fixed size"),
        (lambda: Network([Residual([Dense(2)])], (3,), rng=rng), "must keep the shape"),
        (lambda: Network([Dense(10**9)], (10,), rng=rng), "over the limit"),
        (lambda: Network.restore({"layers": [{"kind": "os.system"}]}, {}), "not valid"),
        (lambda: Network.restore(mlp().describe(), mlp(299).tensors()), r"should be \(300, 70\)"),
        (lambda: Network.restore(mlp().describe(), {}), "absent"),
    ],
)
def test_impossible_networks_are_refused(build, message):
    with pytest.raises(DigitryError, match=message):
        build()


def test_many_threads_get_the_same_answers_at_any_width_and_batch_size():
    network = Network([Conv(16), MaxPool(), ReLU(), Dense(70), ReLU(), Dense(64)], (8, None, 1), rng=rng)
    lines = [np.random.default_rng(width).normal(size=(11, 8, width, 1)) for width in (2, 9, 40)] * 10
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(network.predict, lines))
    for batch, outputs in zip(lines, found, strict=True):
        np.testing.assert_array_equal(outputs, [network.predict(line[None])[0] for line in batch])


def test_pictures_of_ever_new_shapes_leave_little_memory_behind():
    network = Network([Conv(32), ReLU(), *[Residual([Conv(32), ReLU()])] * 4], (None, None, 1), rng=rng)
    network.predict(np.zeros((1, 8, 8, 1)))
    tracemalloc.start()
    for side in range(64, 128, 2):
        network.predict(np.zeros((1, side, 64, 1)), threads=1)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10 * (128 * 64 * 32 * 4)  # ten of the largest outputs, where the layers made 160 in all


def test_networks_that_share_memory_do_not_disturb_each_other():
    networks = [Network([Conv(n), ReLU(), Conv(16, dilation=2)], (None, None, 1), rng=rng) for n in (3, 16)]
    x = rng.normal(size=(2, 9, 30, 1))
    expected = [network.predict(x) for network in networks]
    for network, outputs in zip(networks, expected, strict=True):
        networks[0].predict(np.full((2, 40, 40, 1), np.nan))
        networks[1].predict(np.full((2, 10, 30, 1), np.nan))
        np.testing.assert_array_equal(network.predict(x), outputs)


@pytest.mark.parametrize("quicker", [True, False])
def test_a_team_spends_nearly_all_its_time_on_the_quicker_way_and_notices_a_change(quicker):
    pace = Pace()
    for together in quicker, not quicker:
        steps = seconds = 0
        while seconds < 20:
            count = min(pace.steps(), 50)
            taken = count * (0.001 if pace.together == together else 0.003)
            pace.note(count, taken)
            steps, seconds = steps + count, seconds + taken
        assert steps * 0.001 / seconds > 0.95


def test_writing_into_the_tensors_changes_a_network_that_has_already_answered():
    network = Network([Conv(32, bias=False)], (8, 8, 32), rng=rng)
    x = rng.normal(size=(5, 8, 8, 32))
    before = network.predict(x)
    weights = network.tensors()["0.weights"]
    for factor in 2, 4:
        weights *= 2
        np.testing.assert_array_equal(network.predict(x), factor * before)
