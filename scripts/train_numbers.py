"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It starts from the number reader of commit 0b06ddb, which had seen 8.2 million generated lines, and takes
about an hour of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, rebuild

from digitry.imaging.lines import SIGNS
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.reader import NumberReader
from digitry.synth.lines import NumberLines
from digitry.synth.texts import marks_for
from digitry.teaching.reader import teach_reader

SAMPLES, RATE = 3_600_000, 0.001


def train(folder: Path, samples: int, **options: Any) -> NumberReader:
    layout, start = Layout(DIGITS + SIGNS, marks_for(DIGITS)), earlier_model("numbers", folder)
    maker = NumberLines(layout.alphabet, faces(folder, office=1))
    return teach_reader(NumberReader, layout, maker, start, samples, RATE, **options)


if __name__ == "__main__":
    rebuild(__doc__, "numbers", train, SAMPLES)
