"""Rebuild the shipped word reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_words.py FONTS

It starts from the number reader of commit 0b06ddb, and takes about an hour of one core. Run it again after
an interruption, and it goes on from its checkpoint.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, in_runs, rebuild, word_lists

from digitry.reading.language import Language
from digitry.reading.reader import WordReader
from digitry.synth.fonts.faces import list_fonts
from digitry.synth.lines import WordLines
from digitry.synth.prose import LATIN, Prose
from digitry.teaching.reader import teach_reader, word_layout

SAMPLES = 2_000_000
RUNS = (
    (1, 0.0015, {}),
    (0.1, 0.0002, {"foreign": 0.16, "handwriting": 0.06}),
    (0.2, 0.0003, {"foreign": 0.08, "handwriting": 0.04, "short": 0.03}),
    (0.075, 0.00015, {"foreign": 0.08, "handwriting": 0.04, "short": 0.1}),
)
"""For each run: its share of the samples, its learning rate, and the shares of some kinds of line."""


def train(folder: Path, samples: int, checkpoint: Path, **options: Any) -> WordReader:
    lists, fonts = word_lists(folder), faces(folder, office=2)
    prose = Prose(LATIN, lists)
    # The fonts of documents have the scripts that look most like Latin.
    alike = replace(fonts, foreign=list_fonts(folder / "office"))
    runs = [
        (WordLines(prose, alike if kinds else fonts, kinds), round(share * samples), rate)
        for share, rate, kinds in RUNS
    ]
    teach = partial(teach_reader, WordReader, word_layout(LATIN), language=Language.learn(lists), **options)
    return in_runs(teach, earlier_model("numbers", folder), runs, checkpoint)


if __name__ == "__main__":
    rebuild(__doc__, "words", train, SAMPLES)
