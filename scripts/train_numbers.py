"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It takes about 75 minutes of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

import argparse
from pathlib import Path

from digitry.engine import History
from digitry.store.model_file import model_path
from digitry.teaching.numbers import train_numbers

SAMPLES = 2_600_000


def show(history: History) -> None:
    record = history.records[-1]
    print(
        f"{len(history)}/{history.epochs}  {record['seconds']:.0f} s  loss {record['loss']:.3f}"
        f"  right on generated lines {record['accuracy']:.1%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fonts", type=Path, help="the folder that install_fonts.py filled")
    parser.add_argument("--output", "-o", type=Path, default=model_path("numbers"))
    parser.add_argument("--samples", type=int, default=SAMPLES)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    checkpoint = arguments.fonts / "numbers.checkpoint"
    reader = train_numbers(
        fonts=arguments.fonts / "print",
        hand_fonts=arguments.fonts / "hand",
        samples=arguments.samples,
        threads=arguments.threads,
        callbacks=[show],
        checkpoint=checkpoint,
    )
    if not reader.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    reader.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
