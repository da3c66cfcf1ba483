"""Install digitry as a user would, into an empty environment outside the checkout, and use it there.

It checks the Python that runs it, and needs nothing installed beforehand.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = "Scripts" if os.name == "nt" else "bin"


class Installation:
    """A new environment in `folder`, where the commands run too."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / "environment"
        venv.create(self.home, with_pip=True, symlinks=os.name != "nt")
        shutil.copytree(ROOT / "examples", folder / "examples")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.variables |= {"NUMBA_CACHE_DIR": str(folder / "kernels"), "PYTHONUTF8": "1"}
        self.options = {"cwd": folder, "env": self.variables, "encoding": "utf-8"}

    def pip(self, *arguments: str | Path) -> None:
        pip = [self.home / BIN / "python", "-m", "pip", "--quiet"]
        subprocess.run([*pip, *arguments], check=True, **self.options)

    def megabytes(self) -> float:
        files = (file for file in self.home.rglob("*") if not file.is_symlink() and file.is_file())
        return sum(file.stat().st_size for file in files) / 1e6

    def digitry(self, arguments: str, shows: str, statuses: tuple[int, ...] = (0,)) -> None:
        print(f"$ digitry {arguments}", flush=True)
        command = [self.home / BIN / "digitry", *arguments.split()]
        ran = subprocess.run(command, capture_output=True, timeout=600, **self.options)
        if ran.returncode not in statuses or shows not in ran.stdout + ran.stderr:
            sys.exit(f"expected {shows!r}, but got status {ran.returncode} and:\n{ran.stdout}{ran.stderr}")

    @contextmanager
    def studio(self) -> Iterator[str]:
        """The address of a studio that runs meanwhile."""
        print("$ digitry studio", flush=True)
        command = [self.home / BIN / "digitry", "studio", "--no-browser", "--port", "0", "--folder", "studio"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, **self.options) as process:
            try:
                for line in process.stderr:
                    if address := re.search(r"http://127\.0\.0\.1:\d+", line):
                        yield address[0]
                        return
                    print(line, end="")
                sys.exit("the studio did not start")
            finally:
                process.terminate()


def fetch(url: str, body: bytes | None = None) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body, timeout=600) as answer:
        return answer.read()


def check_studio(installed: Installation) -> None:
    static = ROOT / "src" / "digitry" / "studio" / "static"
    with installed.studio() as address:
        files = [file.relative_to(static.parent).as_posix() for file in static.rglob("*.*")]
        for path in "", "docs", *files:
            fetch(f"{address}/{path}")
        answer = json.loads(fetch(f"{address}/api/read", (ROOT / "examples" / "number.jpg").read_bytes()))
    if answer["text"] != "1,234.50":
        sys.exit(f"the studio answered {answer}")


def check_reading(installed: Installation) -> None:
    installed.digitry("read examples/number.jpg --annotate seen.png --force", "1,234.50")
    installed.digitry("classify examples/digit.jpg", "5")
    installed.digitry("table examples/logbook.jpg", "1480", (0, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install the last commit by its URL, not a wheel")
    parser.add_argument("--quick", action="store_true", help="compile no bytecode, and so measure no size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="digitry ", ignore_cleanup_errors=True) as folder:
        installed = Installation(Path(folder))
        empty = installed.megabytes()
        source: str | Path = f"git+{ROOT.as_uri()}"
        if not options.git:
            installed.pip("wheel", "--no-deps", ROOT)
            (source,) = Path(folder).glob("digitry-*.whl")
        # A dependency that has to be compiled would fail on most users' machines.
        installed.pip("install", "--only-binary=:all:", source, *["--no-compile"] * options.quick)
        whole = installed.megabytes() - empty
        check_reading(installed)
        installed.digitry("train --samples 500 -o mine.safetensors", "Wrote")
        installed.digitry("classify examples/digit.jpg --model mine.safetensors --json", '"text"', (0, 1))
        check_studio(installed)
        installed.digitry("export digits -o digits.onnx", "[onnx]", (2,))

        manual = (ROOT / "docs" / "install.md").read_text("utf-8")
        (removal,) = re.findall(r"^pip (uninstall .*)", manual, re.MULTILINE)
        print(f"$ pip {removal}", flush=True)
        installed.pip(*removal.split())
        trimmed = installed.megabytes() - empty
        check_reading(installed)
    sizes = "" if options.quick else f" It takes {whole:.0f} MB, or {trimmed:.0f} MB for reading alone."
    print(f"The installation works on Python {sys.version.split()[0]}.{sizes}")


if __name__ == "__main__":
    main()
