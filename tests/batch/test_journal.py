"""`--output`: a stopped run goes on, and no other file is harmed."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from digitry.batch.jobs import classify_files, read_files, read_table_files
from digitry.errors import DigitryError


def stop(function, *arguments, after, **options):
    """Press Ctrl-C once that many pictures are done."""

    def progress(done):
        if done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        function(*arguments, progress=progress, threads=1, **options)


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture
def classify(cli, matcher_file):
    return lambda *arguments: cli("classify", "scans", "-m", matcher_file, *arguments)


@pytest.fixture
def stopped(cli, scans, matcher_file):
    scans(30)
    stop(classify_files, "scans", "out", model=matcher_file, after=12)


def test_a_run_that_is_killed_twice_ends_with_every_line_once(classify, scans, launch, matcher_file):
    scans(4000)
    command = "classify", "scans", "-m", matcher_file, "--threads", 2, "-o", "out.csv"
    for lines in 200, 1000:
        (process := launch(*command, file="out.csv", lines=lines)).kill()
        process.wait()
    status, out, err = classify("-o", "out.csv")
    assert (status, out) == (2, "")
    assert "going on after" in err and "1 junk.png" in err
    assert contents() == {"out.csv": classify("--csv").out.encode()}


@pytest.mark.parametrize("format", ["plain", "json", "csv"])
def test_a_run_goes_on_from_files_that_are_torn_at_any_byte(classify, scans, matcher_file, format):
    scans(12)
    flags = [] if format == "plain" else [f"--{format}"]
    whole, rng, left = classify(*flags).out.encode(), np.random.default_rng(0), {}

    def as_a_kill_leaves_them(done):
        left.update(contents())

    classify_files(
        "scans", "out", model=matcher_file, format=format, threads=1, progress=as_a_kill_leaves_them
    )
    for _ in range(12):
        Path("out.progress").write_bytes(left["out.progress"])
        for name in "out", "out.progress-wal":
            Path(name).write_bytes(left[name][: rng.integers(len(left[name]))])
        assert classify(*flags, "-o", "out").status == 2
        assert contents() == {"out": whole}


@pytest.mark.parametrize("force", [False, True])
def test_what_is_done_is_counted_and_not_read_again(stopped, matcher_file, force):
    picture = Path("scans/3.png")
    before = picture.stat()
    picture.unlink()
    picture.write_bytes(bytes(before.st_size))
    os.utime(picture, ns=(before.st_atime_ns, before.st_mtime_ns))
    summary = classify_files("scans", "out", model=matcher_file, force=force)
    assert (summary.pictures, summary.unsure, summary.errors, summary.status) == (34, 1, 1, 2)
    assert f"{picture}\t3\t" in Path("out").read_text()


def test_a_finished_file_is_overwritten_only_when_forced(classify, scans):
    scans(3)
    Path("out").write_text("mine" * 1000)
    assert "--force" in classify("-o", "out").err
    assert contents() == {"out": b"mine" * 1000}
    classify("-o", "out", "--force")
    assert "--force" in classify("-o", "out").err
    assert contents() == {"out": classify().out.encode()}


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda: None, ["--json"], "another command"),
        (lambda: None, ["--min-confidence", "0.1"], "another command"),
        (lambda: None, ["-m", "digits"], "another command"),
        (lambda: Path("scans/1.png").unlink(), [], "other pictures"),
        (lambda: os.link("scans/1.png", "scans/0a.png"), [], "other pictures"),
        (lambda: os.utime("scans/1.png", (0, 0)), [], "1.png before that changed"),
        (lambda: Path("out.progress").write_text("digitry progress 3f\n"), [], "another version"),
        (lambda: os.truncate("out.progress", 5000), [], "damaged"),
        (lambda: Path("out").write_text("my own notes"), [], "not as the stopped run left it"),
    ],
)
def test_another_job_is_never_mixed_in(classify, stopped, change, options, cause):
    change()
    before = contents()
    status, _, err = classify("-o", "out", *options)
    assert (status, cause in err, contents()) == (2, True, before)
    classify("-o", "out", *options, "--force")
    assert contents() == {"out": classify(*options).out.encode()}


def test_notes_added_to_a_stopped_file_are_kept(classify, stopped):
    Path("out").write_bytes(noted := Path("out").read_bytes() + b"checked to here\n")
    assert "not as the stopped run left it" in classify("-o", "out").err
    assert Path("out").read_bytes() == noted


def test_a_file_of_the_users_is_never_taken_for_progress(classify, scans):
    scans(3)
    Path("out.progress").write_text("mine")
    assert "in the way" in classify("-o", "out", "--force").err
    assert "no name for results" in classify("-o", "scans/1.png", "--force").err
    assert contents() == {"out.progress": b"mine"}


def test_two_runs_cannot_write_one_file(scans, tmp_path, matcher):
    arguments = scans(3), tmp_path / "out"

    def second(done):
        with pytest.raises(DigitryError, match="another run is writing it"):
            classify_files(*arguments, model=matcher, force=True)

    classify_files(*arguments, model=matcher, progress=second, threads=1)
    assert len(arguments[1].read_text().splitlines()) == 7


def test_annotated_pictures_keep_their_names_when_a_run_goes_on(cli, printed):
    for number in range(4):
        Path(f"scans/{number}").mkdir(parents=True)
        printed(f"{number}57").save(f"scans/{number}/meter.png")
    whole = cli("read", "scans", "--csv", "--annotate", "all")
    stop(read_files, "scans", "out.csv", annotate="seen", after=2)
    with closing(sqlite3.connect("out.csv.progress")) as database, database:
        database.execute("DELETE FROM chunks WHERE rowid = 2")
    assert cli("read", "scans", "-o", "out.csv", "--annotate", "seen").status == whole.status
    assert (Path("out.csv").read_text(), contents("seen")) == (whole.out, contents("all"))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.jsonl", "cells.csv"])
def test_a_table_goes_on_in_the_middle_of_a_file_of_pages(cli, tabulate, name):
    pages = [tabulate([["24", "56", "493"][:width], ["38", "17", "85"][:width]]) for width in (3, 2, 3)]
    pages[0].save("book.tif", save_all=True, append_images=pages[1:])
    format, flags = ("cells", ["--cells"]) if name == "cells.csv" else (None, [])
    status = cli("table", "book.tif", "-o", f"whole-{name}", *flags, "--threads", 1).status
    stop(read_table_files, "book.tif", name, format=format, after=2)
    ran = cli("table", "book.tif", "-o", name, *flags, "--threads", 1)
    assert (ran.status, ran.out) == (status, "") and "going on after 2" in ran.err
    read = (
        (lambda path: list(openpyxl.load_workbook(path).active.values)) if "xlsx" in name else Path.read_text
    )
    assert read(Path(name)) == read(Path(f"whole-{name}"))
    assert "493" in str(read(Path(name)))
    assert sorted(contents()) == sorted(["book.tif", name, f"whole-{name}"])


def test_a_stopped_table_leaves_the_old_file_and_does_not_take_it_for_its_own(cli, tabulate):
    tabulate([["24", "56"], ["38", "17"]]).save("page.png")
    Path("out.csv").write_text("mine")
    stop(read_table_files, ["page.png"] * 2, "out.csv", force=True, after=1)
    assert "--force" in cli("table", "page.png", "page.png", "-o", "out.csv").err
    assert Path("out.csv").read_text() == "mine"
