"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It starts from the number reader of commit 0b06ddb, which had seen 8.2 million generated lines, and takes
about an hour of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from functools import partial
from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, in_two_runs, rebuild

from digitry.imaging.lines import SIGNS
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.reader import NumberReader
from digitry.synth.lines import NumberLines
from digitry.synth.texts import marks_for
from digitry.teaching.reader import teach_reader

SAMPLES, RATE = 3_600_000, 0.001
DRILL_SHARE, DRILL_RATE = 0.2, 0.0003
DRILL = {"counter": 0.25, "display": 0.25, "handwriting": 0.33, "struck": 0.035, "eights": 0.0075}


def train(folder: Path, samples: int, checkpoint: Path, **options: Any) -> NumberReader:
    layout, fonts = Layout(DIGITS + SIGNS, marks_for(DIGITS)), faces(folder, office=1)
    first = NumberLines(layout.alphabet, fonts), samples, RATE
    drill = NumberLines(layout.alphabet, fonts, DRILL), round(DRILL_SHARE * samples), DRILL_RATE
    teach = partial(teach_reader, NumberReader, layout, **options)
    return in_two_runs(teach, earlier_model("numbers", folder), first, drill, checkpoint)


if __name__ == "__main__":
    rebuild(__doc__, "numbers", train, SAMPLES)
