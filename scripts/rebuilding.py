"""What the scripts that rebuild the reader and the detector share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from digitry.engine import History


def show(history: History) -> None:
    record = history.records[-1]
    right = f"  right on generated lines {record['accuracy']:.1%}" if "accuracy" in record else ""
    print(
        f"{len(history)}/{history.epochs}  {record['seconds']:.0f} s  loss {record['loss']:.3f}{right}",
        flush=True,
    )


def rebuild(description: str | None, train: Callable[..., Any], shipped: Path, samples: int) -> None:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("fonts", type=Path, help="the folder that install_fonts.py filled")
    parser.add_argument("--output", "-o", type=Path, default=shipped)
    parser.add_argument("--samples", type=int, default=samples)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    checkpoint = arguments.fonts / f"{shipped.stem}.checkpoint"
    model = train(
        fonts=arguments.fonts / "print",
        hand_fonts=arguments.fonts / "hand",
        samples=arguments.samples,
        threads=arguments.threads,
        callbacks=[show],
        checkpoint=checkpoint,
    )
    if not model.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    model.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")
