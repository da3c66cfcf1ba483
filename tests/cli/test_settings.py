import json

import pytest


@pytest.fixture
def read_with(cli, printed, tmp_path):
    printed("04721").save(tmp_path / "meter.png")

    def run(content, *arguments):
        (tmp_path / "my.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("read", *arguments, "--settings", "my.toml")

    return run


def test_a_file_gives_options_and_the_command_line_wins(read_with):
    assert read_with("decimals = 1\nmin = 400", "meter.png") == (0, "0472.1\n", "")
    assert read_with("decimals = 1", "meter.png", "--decimals", 2).out == "047.21\n"
    assert read_with('images = "meter.png"').out == "04721\n"
    assert json.loads(read_with("json = true", "meter.png").out)["text"] == "04721"
    assert read_with("json = true", "meter.png", "--csv").out.startswith("file,")


@pytest.mark.parametrize("crop", ['"0,0,192,64"', '["0,0,192,64"]', "[0, 0, 192, 64]", "[[0, 0, 192, 64]]"])
def test_a_box_is_text_or_four_numbers_alone_or_in_a_list(read_with, crop):
    assert read_with(f"crop = {crop}", "meter.png").out == "04721\n"


def test_a_heading_keeps_keys_to_one_command(read_with):
    assert read_with("decimals = 1\n[read]\ndecimals = 3", "meter.png").out == "04.721\n"


def test_a_file_saved_by_notepad_reads_the_same(read_with):
    content = "# Zähler\r\ndecimals = 1\r\nmin_confidence = '0.5'\r\n".encode("utf-8-sig")
    assert read_with(content, "meter.png").out == "0472.1\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("decimal = 1", "decimal is not an option; did you mean decimals?"),
        ("[read]\nsettings = 'my.toml'", "settings is not an option"),
        ("decimals = 1.5", "decimals: "),
        ("min-confidence = 80", "min-confidence: "),
        ("single = 'no'", "single: must be true or false"),
        ("pattern = true", "pattern: must be a number, or text in quotes"),
        ("decimals = [1, 2]", "decimals: takes one value"),
        ("crop = 1,2,3,4", "is not TOML: Expected newline or end of document after a statement (at line 1"),
        ("decimals = 1".encode("utf-16"), "is not UTF-8 text"),
    ],
)
def test_a_faulty_file_is_one_line_that_names_the_key(read_with, content, message):
    status, out, err = read_with(content, "meter.png")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"error: my.toml: {message}")


def test_a_missing_file_is_named(cli):
    assert cli("read", "a.png", "--settings", "no.toml").err == "error: no.toml: No such file or directory\n"
