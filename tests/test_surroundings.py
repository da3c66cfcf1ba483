"""Full disks, kills, threads, other processes, read-only folders and unusual paths."""

import multiprocessing
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import digitry
from digitry.files import write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits or permissions")


def python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )


def limited(size, *arguments, cwd):
    """Runs the command as if the disk were full once any file has `size` bytes."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, resource.RLIM_INFINITY))"
    # Python would keep the truncated bytecode that it wrote, and fail on it in every later run.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return python(f"{limit}; from digitry.cli import main; main()", *arguments, cwd=cwd, env=environment)


@posix
def test_a_full_disk_leaves_the_old_file_whole(class_folders, tmp_path):
    (tmp_path / "old.npz").write_text("old")
    ran = limited(500, "pack", "digits", "-o", "old.npz", "--force", cwd=tmp_path)
    assert ran.returncode == 2 and ran.stderr.startswith("error: old.npz: cannot be written")
    assert (tmp_path / "old.npz").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["digits", "old.npz"]


@posix
def test_a_batch_goes_on_once_the_disk_has_room_again(cli, class_folders, tmp_path):
    command = "classify", *["digits"] * 10, "--json", "--threads", 1
    whole = cli(*command)
    ran = limited(9000, *command, "-o", "out", cwd=tmp_path)
    assert ran.returncode == 2 and ran.stderr.startswith("error: out.progress: cannot be written")
    assert cli(*command, "-o", "out").status == whole.status
    assert (tmp_path / "out").read_text() == whole.out


@posix
def test_a_kill_during_a_save_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "old").write_text("old")
    code = "import os, sys, digitry; os.fsync = lambda file: os.kill(os.getpid(), 9)"
    ran = python(
        f"{code}; import digitry.files; digitry.files.write_file(sys.argv[1], b'new')", tmp_path / "old"
    )
    assert (ran.returncode, (tmp_path / "old").read_text()) == (-signal.SIGKILL, "old")


@posix
def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (tmp_path / "private").touch(0o600)
    write_file(tmp_path / "private", b"new")
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


def test_one_reader_serves_many_threads_with_the_same_answers(printed, sheet, tabulate):
    pictures = [printed(text) for text in ("04721", "-7.2", "9")] + [
        sheet([("48.25", 200, 60, 26)], (420, 260))
    ]
    page = tabulate([["24", "56"], ["38", "17"]])
    calls = [(digitry.read, picture) for picture in pictures] + [(digitry.read_table, page)]
    alone = [function(picture) for function, picture in calls]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda call: call[0](call[1]), calls * 6)) == alone * 6


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"spawn", "fork"} & set(multiprocessing.get_all_start_methods())))
def test_models_and_results_cross_to_other_processes(printed, method):
    if method == "fork" and sys.platform != "linux":
        pytest.skip("only Linux forks safely")
    pictures = [printed("7"), printed("3")]
    functions = digitry.load("digits").classify, digitry.load("numbers").read
    alone = [list(map(function, pictures)) for function in functions]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert [pool.map_async(function, pictures).get(240) for function in functions] == alone


@posix
def test_it_runs_where_neither_the_install_nor_the_home_can_be_written(printed, tmp_path):
    """Files stand where folders would have to be made, which stops even root."""
    shutil.copytree(
        Path(digitry.__file__).parent, tmp_path / "digitry", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in list((tmp_path / "digitry").rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    printed("7").save(tmp_path / "7.png")
    before = set(tmp_path.rglob("*"))
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_"))
    }
    code = "import digitry.cli, os; assert digitry.__file__.startswith(os.getcwd()); digitry.cli.main()"
    ran = python(code, "classify", "7.png", cwd=tmp_path, env=environment | {"HOME": str(tmp_path / "home")})
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "7\n", "")
    assert set(tmp_path.rglob("*")) == before


def test_paths_may_hold_spaces_and_other_scripts(cli, class_folders, matcher):
    folder = Path("мои сканы [1]", "数字 ७")
    shutil.copytree(class_folders, folder)
    matcher.save(model := folder.parent / "मेरा मॉडल")
    assert cli("classify", folder, "-m", model, "-o", output := folder.parent / "结果 1.csv").status == 0
    assert output.read_bytes().decode().splitlines()[8].startswith(f"{folder / '7' / 'a.png'},7,")
    assert cli("pack", folder, "-o", pack := folder.parent / "δέμα.npz").status == 0
    assert "100.00% (10 of 10)" in cli("evaluate", pack, "-m", model).out
