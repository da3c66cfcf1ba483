"""Files written by the first release, which every later one must open to the same answers."""

from pathlib import Path

import pytest

import digitry

RELEASED = Path(__file__).parent / "released"


def test_the_first_classifier_gives_the_same_answers_on_the_first_pack():
    result = digitry.evaluate(RELEASED / "classifier-1.safetensors", RELEASED / "pack-1.npz")
    assert result.texts == result.dataset.labels == ["0", "01", "7"]
    assert result.confidences == pytest.approx([0.8078, 0.8119, 0.8139], abs=1e-3)
