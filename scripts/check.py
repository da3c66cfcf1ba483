"""Run every check in `.venv`, which this makes and fills if need be. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
PROGRAMS = ("chromium", "curl", "jq")
"""The studio's page is tested in the first, and the docs use the others."""


def run(tool: str, *arguments: str) -> None:
    print(f"$ {tool} {' '.join(arguments)}", flush=True)
    if status := subprocess.run([TOOLS / tool, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install_programs() -> None:
    """Only root on Debian can install them here. Elsewhere, the tests that need a missing one skip."""
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    if missing and shutil.which("apt-get") and hasattr(os, "geteuid") and os.geteuid() == 0:
        unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--no-install-recommends", *missing]):
            subprocess.run(["apt-get", "-qq", *arguments], env=unattended, check=True)


def check_sources(tests: list[str]) -> None:
    run("python", "-m", "pip", "install", "--quiet", "--editable", ".[test]")
    install_programs()
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("lint-imports")
    run("pytest", *tests)


def main() -> None:
    # Many tests start a process, and each would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not TOOLS.exists():
        venv.create(TOOLS.parent, with_pip=True)
    # The first checks of the sources keep only one core busy, so the wheel is checked beside them.
    with ThreadPoolExecutor(1) as beside:
        wheel = [sys.executable, ROOT / "scripts" / "check_install.py", "--quick"]
        checked = beside.submit(subprocess.run, wheel, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        check_sources(sys.argv[1:])
    print("$ python scripts/check_install.py --quick", flush=True)
    sys.stdout.buffer.write(checked.result().stdout)
    sys.exit(checked.result().returncode)


if __name__ == "__main__":
    main()
