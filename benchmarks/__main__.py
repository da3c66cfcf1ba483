"""Run every benchmark, each in a process of its own."""

import argparse
import subprocess
import sys

from benchmarks.common import DATA

SELF_CONTAINED = ("speed", "engine_speed --compile", "hopfield", "agent", "scale")
WITH_SETS = (
    "classify_speed",
    "lines",
    "photos",
    "tables",
    "studio",
    "desk",
    "mlp_speed",
    "kohonen",
    "mnist",
    "glyphs",
    "experiments",
    "watching",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the results into docs/results.md")
    write = ["--write"] * parser.parse_args().write
    failed = []
    for name in SELF_CONTAINED + WITH_SETS * DATA.exists():
        print(f"## {name}\n", flush=True)
        command = [sys.executable, "-m", *f"benchmarks.{name}".split(), *write]
        if subprocess.run(command, check=False).returncode:
            failed.append(name)
    if not DATA.exists():
        print(f"The measuring sets are not in {DATA}, so these did not run: {', '.join(WITH_SETS)}.")
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
