"""`--scheduler`, on a real scheduler with two worker processes on loopback.

They run in another folder, where none of the names that the commands are given can be found. The tests that
kill them come last.
"""

import csv
import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest

from digitry.batch import cluster as cluster_module
from digitry.batch.inputs import find_inputs
from digitry.batch.stream import stream

distributed = pytest.importorskip("distributed")


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    common = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file address.json"
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *f"{role} {common}".split()], cwd=folder, stderr=subprocess.DEVNULL
        )
        for role in ["scheduler --port 0", *["worker --no-nanny --nthreads 1 --local-directory ."] * 2]
    ]
    try:
        deadline = time.monotonic() + 120
        while not (folder / "address.json").exists():
            assert processes[0].poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        with distributed.Client(scheduler_file=folder / "address.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads((folder / "address.json").read_text())["address"]
        yield Cluster(address, processes[0], processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_both_workers_share_the_job(cluster, scans):
    def job(greys):
        import os
        import time

        time.sleep(0.02)
        return [os.getpid()] * len(greys)

    outcomes = list(stream(job, find_inputs([scans(300)]), scheduler=cluster.address))
    assert len({outcome.result for outcome in outcomes if not outcome.error}) == 2


def test_read_and_table_give_what_they_give_here(cluster, cli, printed, tabulate):
    printed("04721").save("meter.png")
    tabulate([["24", "56"], ["38", "17"]]).save("book.pdf", save_all=True, append_images=[printed("52")])
    for command in "read", "table":
        arguments = command, "meter.png", "lost.png", "book.pdf", "-", "--json"
        stdin = Path("meter.png").read_bytes()
        there = cli(*arguments, "--annotate", f"{command} there", "--scheduler", cluster.address, stdin=stdin)
        assert there == cli(*arguments, "--annotate", f"{command} here", "--threads", 1, stdin=stdin)
        drawn, expected = (
            {path.name: path.read_bytes() for path in Path(f"{command} {where}").iterdir()}
            for where in ("there", "here")
        )
        assert len(drawn) == 4 and drawn == expected


def test_compare_gives_the_same_accuracies_with_fonts_that_only_the_client_has(cluster, cli):
    shutil.copy(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), "mine.ttf")
    options = [
        "--fonts=mine.ttf",
        "--plain",
        "--samples=300",
        "--net=mlp",
        "--optimizer=sgd",
        "--hidden=16",
        "--hidden=24",
    ]
    assert cli("compare", *options, "-o", "there.csv", "--scheduler", cluster.address).status == 0
    assert cli("compare", *options, "-o", "here.csv", "--threads", 1).status == 0
    there, here = (
        [(row["hidden"], row["accuracy"]) for row in csv.DictReader(Path(name).read_text().splitlines())]
        for name in ("there.csv", "here.csv")
    )
    assert len(there) == 2 and there == here


def test_a_worker_with_another_version_is_an_error(cluster, cli, scans, monkeypatch):
    monkeypatch.setattr("digitry.__version__", "0.0.1")
    status, _, err = cli("classify", scans(1), "--scheduler", cluster.address)
    assert status == 2 and "install 0.0.1 on every one" in err


def test_no_line_is_lost_when_a_worker_and_then_the_scheduler_is_killed(cluster, cli, scans, launch, matcher):
    scans(6000)
    matcher.save("mine.safetensors")
    command = "classify", "scans", "-m", "mine.safetensors"
    process = launch(*command, "-o", "out", "--scheduler", cluster.address, file="out", lines=300)
    cluster.workers[0].kill()
    assert Path("out.progress").exists()
    assert process.wait(240) == 2 and len(process.stderr.readlines()) == 1
    whole = cli(*command).out
    assert Path("out").read_text() == whole

    process = launch(*command, "-o", "again", "--scheduler", cluster.address, file="again", lines=300)
    cluster.scheduler.kill()
    assert process.wait(240) == 2
    assert "lost the scheduler" in (err := process.stderr.read()) and "Traceback" not in err, err
    assert "going on after" in cli(*command, "-o", "again").err
    assert Path("again").read_text() == whole


def test_a_scheduler_that_is_not_there_leaves_the_old_output(cli, scans, monkeypatch):
    monkeypatch.setattr(cluster_module, "SECONDS_TO_CONNECT", 0.3)
    Path("out").write_text("old")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, _, err = cli("classify", scans(1), "-o", "out", "--force", "--scheduler", address)
    assert status == 2 and "no Dask scheduler answers" in err
    assert {path.name for path in Path().iterdir()} == {"out", "scans"} and Path("out").read_text() == "old"


def test_the_missing_extra_is_named(cli, scans, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = cli("classify", scans(1), "--scheduler", "anywhere")
    assert status == 2 and 'pip install ".[cluster]"' in err
