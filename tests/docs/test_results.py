"""The benchmarks write the page of results a section at a time, and the README agrees with it."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TABLE = "| Set | digitry | Peer |\n| --- | --- | --- |\n| cats | 1.0 | 2.0 (3.0) |"
BEFORE = f"# Results\n\n## Group\n\n### One\n\n{TABLE}\n\n### One more\n\nOld.\n\n## Other\n\nKept.\n"


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


@pytest.fixture
def page(benchmark, monkeypatch, tmp_path):
    module = benchmark("page")
    monkeypatch.setattr(module, "PAGE", tmp_path / "results.md")
    module.PAGE.write_text(BEFORE, "utf-8")
    return module


@pytest.mark.parametrize(
    ("title", "after"),
    [
        ("One", BEFORE.replace(TABLE, "New.")),
        ("One more", BEFORE.replace("Old.", "New.")),
        ("Why (not)?", f"{BEFORE}\n### Why (not)?\n\nNew.\n"),
    ],
)
def test_a_section_is_replaced_or_added_and_the_rest_is_left(page, title, after):
    for _ in range(2):
        page.replace(title, ["New."])
        assert page.PAGE.read_text("utf-8") == after


def test_a_peers_figure_is_kept_only_if_the_page_has_it(page):
    assert page.kept("One", "cats", "Peer") == "2.0 (3.0)"
    with pytest.raises(SystemExit, match="without --keep-peers"):
        page.kept("One", "dogs", "Peer")


def test_the_readme_has_the_figures_of_the_page(benchmark):
    assert benchmark("headlines").table() in (ROOT / "README.md").read_text("utf-8")
