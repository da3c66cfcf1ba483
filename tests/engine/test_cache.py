"""Both kinds of compiled function, in processes of their own, with a cache that has met mishaps."""

import os
import subprocess
import sys

import pytest

FILES = {
    "__init__.py": "",
    "constants.py": "STEP = 1",
    "helper.py": """
from digitry.engine.backend.kernels import inlined
from digitry.engine.jit import jit

from .constants import STEP

@jit
def up(number):
    return number + STEP

@inlined
def down(number):
    return number - STEP
""",
    "main.py": """
import sys
import numpy as np
from digitry.engine.backend.kernels import Longs, kernel
from digitry.engine.jit import jit
from sums import helper
from sums.helper import down

@kernel
def on_pointers(numbers: Longs) -> None:
    numbers[0] = down(numbers[0])

@jit
def on_arrays(numbers):
    return helper.up(numbers[1])

numbers = np.array([10, 20])
on_pointers.bound(numbers)()
compiled = "numba" in sys.modules
print(numbers[0], on_arrays(numbers), compiled, bool(on_arrays.found.stats.cache_misses))
""",
}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "sums").mkdir()
    for name, text in FILES.items():
        (tmp_path / "sums" / name).write_text(text)

    def printed():
        """Each function's answer, and whether each was compiled."""
        done = subprocess.run(
            [sys.executable, "-B", "-c", "import sums.main"],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
        return (done.stdout + done.stderr).strip()

    return printed


def test_code_is_compiled_again_only_if_it_is_damaged_or_a_file_that_it_uses_has_changed(run, tmp_path):
    assert [run(), run()] == ["9 21 True True", "9 21 False False"]
    for length in 0, -40:
        for file in tmp_path.glob("cache/*/*"):
            file.write_bytes(file.read_bytes()[:length])
        assert run() == "9 21 True True"
    assert run() == "9 21 False False"
    (tmp_path / "sums" / "constants.py").write_text("STEP = 2")
    assert run() == "8 22 True True"


def test_code_is_compiled_where_no_cache_can_be_written(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == "9 21 True True"
