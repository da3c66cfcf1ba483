"""Run every check in `.venv`, which this makes and fills if need be. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def run(tool: str, *arguments: str) -> None:
    print(f"$ {tool} {' '.join(arguments)}", flush=True)
    if status := subprocess.run([TOOLS / tool, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def install_chromium() -> None:
    """The studio's page is tested in the system's Chromium. Only root on Debian can install it here."""
    if not shutil.which("chromium") and shutil.which("apt-get") and os.geteuid() == 0:
        unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *arguments], env=unattended, check=True)


def main() -> None:
    if not TOOLS.exists():
        venv.create(TOOLS.parent, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--editable", ".[test]")
    install_chromium()
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("lint-imports")
    run("pytest", *sys.argv[1:])


if __name__ == "__main__":
    main()
