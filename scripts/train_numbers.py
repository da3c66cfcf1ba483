"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It starts from the number reader of commit 0b06ddb, which had seen 8.2 million generated lines, and takes
about an hour of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from functools import partial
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
DRILL_SHARE, DRILL_RATE = 0.2, 0.0003
DRILL = {"counter": 0.25, "display": 0.25, "handwriting": 0.33, "struck": 0.035, "eights": 0.0075}
"""A second, shorter run has these shares, for the kinds that the first learns least well."""


def train(folder: Path, samples: int, checkpoint: Path, **options: Any) -> NumberReader:
    layout, fonts = Layout(DIGITS + SIGNS, marks_for(DIGITS)), faces(folder, office=1)
    teach = partial(teach_reader, NumberReader, layout, **options)
    reader = teach(
        NumberLines(layout.alphabet, fonts),
        earlier_model("numbers", folder),
        samples,
        RATE,
        checkpoint=checkpoint,
    )
    if reader.recipe["finished"]:
        maker, second = NumberLines(layout.alphabet, fonts, DRILL), checkpoint.with_stem("drill")
        reader = teach(maker, reader, round(DRILL_SHARE * samples), DRILL_RATE, seed=1, checkpoint=second)
        if reader.recipe["finished"]:
            second.unlink()
    return reader


if __name__ == "__main__":
    rebuild(__doc__, "numbers", train, SAMPLES)
