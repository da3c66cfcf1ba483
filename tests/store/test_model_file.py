import json

import numpy as np
import pytest
import safetensors.numpy

from digitry.errors import DigitryError
from digitry.store.model_file import model_path, read_model, write_model

TENSORS = {
    "turned": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "one": np.array(7),
    "none": np.zeros((0, 2)),
}


@pytest.fixture
def saved(tmp_path):
    write_model(tmp_path / "модель 1", "estimator", {"alphabet": "०१", "seed": np.int64(3)}, TENSORS)
    return tmp_path / "модель 1"


def test_what_was_written_is_read_back(saved):
    stored = read_model(saved)
    assert (stored.kind, stored.metadata) == ("estimator", {"alphabet": "०१", "seed": 3})
    for name, tensor in TENSORS.items():
        np.testing.assert_array_equal(stored.tensors[name], tensor, strict=True)


def test_the_same_model_gives_the_same_bytes(saved, tmp_path):
    write_model(
        tmp_path / "again", "estimator", {"seed": 3, "alphabet": "०१"}, dict(reversed(TENSORS.items()))
    )
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_any_changed_byte_or_cut_is_refused(saved):
    content = saved.read_bytes()
    for place in range(len(content)):
        for damaged in content[:place], content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]:
            saved.write_bytes(damaged)
            with pytest.raises(DigitryError, match="модель 1: "):
                read_model(saved)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (None, "not a digitry model"),
        ({"digitry": json.dumps({"format": 2, "kind": "reader"})}, "upgrade digitry"),
        ({"digitry": json.dumps({"format": 1, "kind": "virus"})}, "kind is unknown"),
        ({"digitry": "[" * 100_000}, "damaged"),
        ({"digitry": "7"}, "damaged"),
    ],
)
def test_a_foreign_file_is_refused_with_the_cause(tmp_path, metadata, cause):
    safetensors.numpy.save_file({"w": np.zeros(1)}, tmp_path / "other", metadata)
    with pytest.raises(DigitryError, match=cause):
        read_model(tmp_path / "other")


def test_only_the_bare_names_mean_the_shipped_models():
    assert model_path("digits").parts[-2:] == ("weights", "digits.safetensors")
    assert model_path("./digits").parts == ("digits",)
    with pytest.raises(DigitryError, match="no such model file"):
        read_model("digit")
