import itertools
import multiprocessing
import os
import tempfile
import time

import numpy as np
import pytest

from digitry.batch import workers
from digitry.batch.inputs import Input, find_inputs
from digitry.batch.stream import CHUNK_FILES, HELD_PIXELS, map_chunks, run_chunk, stream
from digitry.errors import DigitryError
from digitry.imaging.folders import natural_key


def numbered(count=None):
    """Pictures whose width is their number."""
    return (Input(str(n), np.zeros((1, n), np.uint8)) for n in itertools.islice(itertools.count(1), count))


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_ALONE", 0)
    monkeypatch.setattr(workers, "SECONDS_TO_START", 0)


def test_folders_are_searched_in_natural_order_without_stray_files(tmp_path):
    names = ["2.png", "10.jpg", "a/1.png", "B9/x.TIF", "b10/x.png", "scan.png", "scan-1.png"]
    for name in [*names, "notes.txt", "._2.png", ".cache/3.png", "Thumbs.db"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [item.file for item in find_inputs([tmp_path])] == [str(tmp_path / name) for name in names]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_that_leads_in_a_circle_is_not_followed(tmp_path):
    (tmp_path / "1.png").touch()
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(list(find_inputs([tmp_path]))) == 1


def test_workers_share_the_job_and_results_keep_their_order():
    outcomes = list(stream(lambda greys: [(grey.size, os.getpid()) for grey in greys], numbered(600), 2))
    assert [(outcome.file, outcome.result[0]) for outcome in outcomes] == [(str(n), n) for n in range(1, 601)]
    assert len({outcome.result[1] for outcome in outcomes}) == 2


def test_the_pages_of_a_piped_file_share_one_copy_in_each_worker(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    book, seen = b"a long book" * 1000, []

    def look(chunk):
        seen.append(chunk[-1].source)  # Held, so that no later copy can have the same address.
        return os.getpid(), id(seen[-1]), seen[-1] == b"a long book" * 1000

    found = set(map_chunks(look, (Input("-", book, page) for page in range(1, 40)), 2, None))
    assert [whole for *_, whole in found] == [True, True]
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_endless_input_is_read_only_a_little_ahead_and_closing_ends_the_workers():
    before, inputs = set(multiprocessing.active_children()), numbered()
    outcomes = stream(lambda greys: [0] * len(greys), inputs, 2)
    assert len(list(itertools.islice(outcomes, 500))) == 500
    outcomes.close()
    assert int(next(inputs).file) < 500 + 10 * CHUNK_FILES
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("wanted", [2, 3, 5, 9])
def test_stopping_at_any_result_ends_the_workers(wanted):
    """Tasks too large for a pipe are still on their way when the reader stops."""
    before = set(multiprocessing.active_children())
    results = workers.map_on_cores(len, ((bytes(300_000),) for _ in range(99)), 3)
    assert list(itertools.islice(results, wanted)) == [300_000] * wanted
    results.close()
    assert set(multiprocessing.active_children()) <= before


def test_a_few_quick_tasks_start_no_workers(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_START", 100)
    monkeypatch.setattr(workers, "_pool", None)
    assert list(workers.map_on_cores(abs, zip(range(-9, 0)), 2)) == list(range(9, 0, -1))


def test_a_bad_file_or_a_refused_picture_does_not_stop_the_batch(tmp_path):
    def job(greys):
        if any(grey.size == 2 for grey in greys):
            raise DigitryError("too narrow")
        return [grey.size for grey in greys]

    outcomes = list(stream(job, [*numbered(3), *find_inputs([tmp_path, "lost.png"])]))
    assert [outcome.result for outcome in outcomes] == [1, None, 3, None, None]
    assert outcomes[1].to_dict() == {"file": "2", "error": "2: too narrow"}
    assert outcomes[3].error == f"{tmp_path}: holds no pictures"
    assert outcomes[4].error.startswith("lost.png: cannot be opened")


def test_large_pictures_are_not_held_together():
    large = Input("large", np.zeros((HELD_PIXELS // 1000, 1000), np.uint8))
    assert [
        outcome.result for outcome in run_chunk(lambda greys: [len(greys)] * len(greys), [large] * 3)
    ] == [1] * 3


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    parent = os.getpid()
    with pytest.raises(DigitryError, match="worker process died"):
        list(workers.map_on_cores(lambda task: os.getpid() == parent or os._exit(9), zip(range(9)), 2))


def test_natural_order_takes_numbers_of_any_length_and_script():
    names = ["२.png", "3.png", "10.png", "9" * 5000 + ".png", "a.png", "é.png", "f.png"]
    assert sorted(names[3:] + names[2::-1], key=natural_key) == names


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes and links")
def test_a_pipe_or_a_link_to_itself_does_not_hold_up_a_folder(tmp_path):
    os.mkfifo(tmp_path / "1.png")
    (tmp_path / "2.png").symlink_to("2.png")
    (tmp_path / "3.png").touch()
    assert [item.file[-5:] for item in find_inputs([tmp_path])] == ["2.png", "3.png"]
