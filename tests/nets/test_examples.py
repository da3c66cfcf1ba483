"""The examples run, draw the gallery's pictures, and show what they claim to."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLAIMS = {
    "neuron": r"sums \[6\. 2\.\] outputs \[1\. 0\.\]",
    "rosenblatt": r"converged: True.*new shapes: (0\.9|1\.0)",
    "xor": r"\(\): accuracy 0\..*\(2,\): accuracy 1\.0",
    "forecast": r"steps: 0\.[01]",
    "convolution": r"convolutional: accuracy (0\.9[6-9]|1\.0)",
    "hopfield": r"projection: (9|10) of 10",
    "elman": r"Elman: (0\.99|1\.0).*MLP: -?0\.0",
    "kohonen": r"topographic error 0\.0",
    "agent": r"mean return: [1-5]\d\d of",
}


@pytest.mark.parametrize("name", CLAIMS)
def test_an_example_shows_what_it_claims(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert re.search(CLAIMS[name], capsys.readouterr().out, re.DOTALL)
    drawn = {path.name for path in tmp_path.glob("*.png")}
    assert drawn
    assert drawn <= set(re.findall(r"gallery/(\w+\.png)", (ROOT / "docs" / "gallery.md").read_text("utf-8")))
