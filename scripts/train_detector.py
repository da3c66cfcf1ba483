"""Rebuild the shipped detector, from generated photos alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_detector.py FONTS

It takes about 20 minutes of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

import argparse
from pathlib import Path

from digitry.engine import History
from digitry.reading.detector import SHIPPED_PATH
from digitry.teaching.detector import PHOTOS, train_detector


def show(history: History) -> None:
    record = history.records[-1]
    print(
        f"{len(history)}/{history.epochs}  {record['seconds']:.0f} s  loss {record['loss']:.3f}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fonts", type=Path, help="the folder that install_fonts.py filled")
    parser.add_argument("--output", "-o", type=Path, default=SHIPPED_PATH)
    parser.add_argument("--samples", type=int, default=PHOTOS)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    checkpoint = arguments.fonts / "detector.checkpoint"
    detector = train_detector(
        fonts=arguments.fonts / "print",
        hand_fonts=arguments.fonts / "hand",
        samples=arguments.samples,
        threads=arguments.threads,
        callbacks=[show],
        checkpoint=checkpoint,
    )
    if not detector.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    detector.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
