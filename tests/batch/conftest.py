import os
import subprocess
import sys
import time

import pytest


@pytest.fixture
def scans(printed, tmp_path):
    """Makes a folder of `count` links to ten digits, with an unreadable file and a TIFF among them."""

    def make(count):
        (folder := tmp_path / "scans").mkdir()
        (folder / "1 junk.png").write_text("junk")
        printed("4").save(folder / "2 book.tif", save_all=True, append_images=[printed("5"), printed("")])
        for number in range(count):
            if number < 10:
                printed(str(number), 32).save(folder / f"{number}.png")
            else:
                os.link(folder / f"{number % 10}.png", folder / f"{number}.png")
        return folder

    return make


@pytest.fixture
def launch(tmp_path):
    """Starts the command in a process of its own, and waits until `file` has that many `lines`."""
    started = []

    def start(*arguments, file, lines):
        command = [sys.executable, "-m", "digitry", *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        path, deadline = tmp_path / file, time.monotonic() + 240
        while not path.exists() or path.read_bytes().count(b"\n") < lines:
            assert started[-1].poll() is None, started[-1].stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()
