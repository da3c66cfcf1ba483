"""Run every check in `.venv`, which this makes and fills if need be.

Arguments go to pytest, which then runs only what they choose; the wheel is not checked.
"""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
PROGRAMS = {
    "chromium": "chromium",  # The studio's page is tested in these two.
    "firefox-esr": "firefox-esr",
    "curl": "curl",  # The docs use these two.
    "jq": "jq",
    "localc": "libreoffice-calc",  # Workbooks are opened in it.
    "mosquitto": "mosquitto",  # MQTT is tested with these two.
    "openssl": "openssl",
}
"""Each with its Debian package."""


def run(tool: str, *arguments: str) -> None:
    print(f"$ {tool} {' '.join(arguments)}", flush=True)
    if status := subprocess.run([TOOLS / tool, *arguments], cwd=ROOT).returncode:
        sys.exit(status)


def run_quietly(tool: str, *arguments: str) -> tuple[int, bytes]:
    """The status and the output of a check that runs beside others."""
    ran = subprocess.run(
        [TOOLS / tool, *arguments], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return ran.returncode, f"$ {tool} {' '.join(arguments)}\n".encode() + ran.stdout


def install_programs() -> None:
    """Only root on Debian can install them here. Elsewhere, the tests that need a missing one skip."""
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if missing and shutil.which("apt-get") and hasattr(os, "geteuid") and os.geteuid() == 0:
        unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--no-install-recommends", *missing]):
            subprocess.run(["apt-get", "-qq", *arguments], env=unattended, check=True)


def main() -> None:
    # Many tests start a process, and each would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not TOOLS.exists():
        venv.create(TOOLS.parent, with_pip=True)
    chosen, others = sys.argv[1:], []
    # Most checks keep only one core busy, so those of the wheel and the docs run beside them.
    with ThreadPoolExecutor(1) as beside:
        if not chosen:
            others.append(beside.submit(run_quietly, "python", "scripts/check_install.py", "--quick"))
        # An environment that is there already gets the versions that a new one would.
        newest = "--upgrade", "--upgrade-strategy=eager"
        run("python", "-m", "pip", "install", "--quiet", *newest, "--editable", ".[test]")
        install_programs()
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        if not chosen:
            others.append(beside.submit(run_quietly, "pytest", "tests/docs"))
        run("mypy")
        run("lint-imports")
        run("pytest", *chosen or ["--ignore=tests/docs"])
    results = [other.result() for other in others]
    sys.stdout.buffer.write(b"".join(output for _, output in results))
    sys.exit(any(status for status, _ in results))


if __name__ == "__main__":
    main()
