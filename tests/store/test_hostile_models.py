"""Model files whose checksum is right and whose content is not."""

import random
from pathlib import Path

import numpy as np
import pytest

import digitry
from digitry.errors import DigitryError
from digitry.reading.detect import detect
from digitry.reading.detector import Detector
from digitry.store.model_file import read_model, write_model

RELEASED = Path(__file__).parent / "released"
ROUNDS = 120
ODD_VALUES = [
    *(
        None,
        True,
        0,
        1,
        -1,
        2,
        3,
        17,
        1023,
        2**31,
        -(2**31),
        2**64,
        0.5,
        1e308,
        float("nan"),
        "",
        "x",
        "valid",
    ),
    *(
        [],
        [[]],
        [0],
        [1, 1023],
        [None, None, 1],
        {},
        {"type": "tuple", "items": [2**40]},
        {"kind": "Flatten"},
    ),
]


def places(value):
    """Every (holder, key) in some JSON data, but for the many that only record a history."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        if key not in ("history_", "recipe"):
            yield from places(value[key])


def spoil(stored, luck):
    holder, key = luck.choice(list(places(stored.metadata)))
    name = luck.choice(sorted(stored.tensors))
    tensor = stored.tensors[name]
    match luck.randrange(6):
        case 0:
            del holder[key]
        case 1:
            stored.tensors[name] = luck.choice(
                [tensor.T, tensor[:-1], tensor[:0], tensor[None], tensor.ravel()]
            )
        case 2:
            stored.tensors[name] = tensor.astype(luck.choice([bool, np.int8, np.uint64, np.float16]))
        case 3:
            wild = np.array(luck.choice([-1, 1e4, -1e30, 2**31 - 1, np.inf, np.nan])).astype(tensor.dtype)
            tensor.flat[luck.randrange(tensor.size or 1) :: 3] = wild
        case _:
            holder[key] = luck.choice(ODD_VALUES)


def use(model, printed):
    """A model that has loaded may fail in one way only."""
    if isinstance(model, digitry.Classifier):
        assert 0 <= model.classify(printed("7")).confidence <= 1
    elif isinstance(model, digitry.NumberReader):
        assert 0 <= model.read(printed("101"), single=True).confidence <= 1
    elif isinstance(model, Detector):
        detect(model, np.asarray(printed("101")), lambda levels, spots: [0.0] * len(spots))
    else:
        answer = getattr(model, "probabilities", None) or getattr(model, "transform", None) or model.predict
        answer(np.ones(4) if hasattr(model, "act") else np.eye(3, 16))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_spoilt_model_of_any_kind_is_refused_or_does_no_harm(path, tmp_path, printed, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    luck, refused = random.Random(path.name), 0
    for _ in range(ROUNDS):
        spoil(stored := read_model(path), luck)
        write_model(tmp_path / "spoilt", stored.kind, stored.metadata, stored.tensors)
        try:
            use(digitry.load(tmp_path / "spoilt"), printed)
        except DigitryError:
            refused += 1
    assert refused > ROUNDS / 4


def assert_refused(tmp_path, stored, cause):
    write_model(tmp_path / "hostile", stored.kind, stored.metadata, stored.tensors)
    with pytest.raises(DigitryError, match=cause):
        digitry.load(tmp_path / "hostile")


def test_margins_that_would_overflow_the_kernels_offsets_are_refused(tmp_path):
    stored = read_model(RELEASED / "classifier-1.safetensors")
    stored.metadata["network"]["layers"] = [
        {"kind": "Dense", "units": 2100, "bias": False},
        {"kind": "Conv", "channels": 1, "size": 2, "dilation": 1023, "bias": False},
    ]
    stored.tensors.clear()
    stored.tensors.update({"0.weights": np.ones((1, 2100)), "1.weights": np.ones((2, 2, 2100, 1))})
    assert_refused(tmp_path, stored, "too large")


def test_endless_layers_and_classes_are_refused(tmp_path):
    stored = read_model(RELEASED / "classifier-1.safetensors")
    stored.metadata["network"]["layers"].append({"kind": "Residual", "layers": [{"kind": "ReLU"}] * 5000})
    assert_refused(tmp_path, stored, "2,000 layers")
    stored.metadata["alphabet"] = "x" * 10**6
    assert_refused(tmp_path, stored, "100,000 classes")


def test_an_estimators_file_cannot_ask_for_many_times_its_size(tmp_path):
    stored = read_model(RELEASED / "mlp-regressor-1.safetensors")
    state = stored.metadata["state"]
    state["more_"] = [state["network_"]] * 3
    assert_refused(tmp_path, stored, "damaged")
    state["more_"] = {"type": "strings", "items": ["x" * 10**5, *[""] * 10**4]}
    assert_refused(tmp_path, stored, "over the limit")
