"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It starts from the number reader of commit 0b06ddb, which had seen 8.2 million generated lines, and takes
about 100 minutes of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from functools import partial
from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, in_runs, rebuild

from digitry.imaging.lines import SIGNS
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.reader import NumberReader
from digitry.synth.lines import NumberLines
from digitry.synth.texts import marks_for
from digitry.teaching.reader import teach_reader

SAMPLES = 3_600_000
MIXED = {"counter": 0.14, "display": 0.22, "figure": 0.07, "struck": 0.025, "eights": 0.005, "symbol": 0.02}
RUNS = (
    (1, 0.001, {}),
    (0.2, 0.0003, {"counter": 0.25, "display": 0.25, "handwriting": 0.33, "struck": 0.035, "eights": 0.0075}),
    (0.25, 0.0003, MIXED),
    (0.03, 0.0001, MIXED | {"eights": 0.02}),
)
"""For each run: its share of the samples, its learning rate, and the shares of some kinds of line."""


def train(folder: Path, samples: int, checkpoint: Path, **options: Any) -> NumberReader:
    layout, fonts = Layout(DIGITS + SIGNS, marks_for(DIGITS)), faces(folder, office=1)
    runs = [
        (NumberLines(layout.alphabet, fonts, kinds), round(share * samples), rate)
        for share, rate, kinds in RUNS
    ]
    teach = partial(teach_reader, NumberReader, layout, **options)
    return in_runs(teach, earlier_model("numbers", folder), runs, checkpoint)


if __name__ == "__main__":
    rebuild(__doc__, "numbers", train, SAMPLES)
