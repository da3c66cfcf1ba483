"""The package's front: its lazy names, and its advice about extras."""

import subprocess
import sys
from pathlib import Path

import pytest

import digitry
from digitry.nets import Agent


@pytest.mark.parametrize("package", [digitry, digitry.plots])
def test_every_name_that_type_checkers_are_told_of_can_be_imported(package):
    assert len(package.__all__) > 10
    assert all(getattr(package, name).__name__.endswith(name) for name in package.__all__)
    assert not hasattr(package, "nothing")


def test_annotating_does_not_import_matplotlib():
    program = (
        "import sys, digitry; from digitry.plots import annotate;"
        "annotate(sys.argv[1], digitry.read(sys.argv[1])); sys.exit('matplotlib' in sys.modules)"
    )
    picture = Path(__file__).parents[1] / "examples" / "number.jpg"
    assert subprocess.run([sys.executable, "-c", program, picture]).returncode == 0


def test_a_missing_extra_names_commands_that_cannot_fetch_a_namesake(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(digitry.DigitryError, match=r'pip install "gymnasium".*pip install "\.\[agent\]"'):
        Agent().fit("CartPole-v1")
