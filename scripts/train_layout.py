"""Rebuild the shipped layout network, from made-up boxes alone. It needs no fonts.

    python scripts/train_layout.py

It takes about 18 minutes of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

import argparse
from pathlib import Path

from rebuilding import show

from digitry.reading.tables.layout import SHIPPED_PATH
from digitry.teaching.layout import PAGES, train_layout

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--output", "-o", type=Path, default=SHIPPED_PATH)
    parser.add_argument("--samples", type=int, default=PAGES)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    checkpoint = arguments.output.with_suffix(".checkpoint")
    model = train_layout(
        samples=arguments.samples, threads=arguments.threads, callbacks=[show], checkpoint=checkpoint
    )
    if not model.recipe["finished"]:
        raise SystemExit(f"Stopped. Run it again to go on from {checkpoint}.")
    model.save(arguments.output)
    checkpoint.unlink()
    print(f"Wrote {arguments.output}")
