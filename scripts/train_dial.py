"""Rebuild the shipped dial reader, from drawn dials alone.

    python scripts/train_dial.py

It takes about 5 minutes of one core, and needs no fonts but Matplotlib's. Run it again after an interruption,
and it goes on from its checkpoint.
"""

import argparse
from pathlib import Path

from rebuilding import show

from digitry.reading.dial import SHIPPED_PATH
from digitry.teaching.dial import SAMPLES, train_dial


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--output", "-o", type=Path, default=SHIPPED_PATH)
    parser.add_argument("--samples", type=int, default=SAMPLES)
    arguments = parser.parse_args()
    checkpoint = arguments.output.with_suffix(".checkpoint")
    # The weights depend on the number of threads.
    reader = train_dial(samples=arguments.samples, threads=1, callbacks=[show], checkpoint=checkpoint)
    if not reader.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    reader.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
