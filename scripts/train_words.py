"""Rebuild the shipped word reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_words.py FONTS

It starts from the number reader of commit 0b06ddb, and takes about 45 minutes of one core. Run it again after
an interruption, and it goes on from its checkpoint.
"""

from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, rebuild, word_lists

from digitry.reading.language import Language
from digitry.reading.reader import WordReader
from digitry.synth.lines import WordLines
from digitry.synth.prose import LATIN, Prose
from digitry.teaching.reader import teach_reader, word_layout

SAMPLES, RATE = 2_000_000, 0.0015


def train(folder: Path, samples: int, **options: Any) -> WordReader:
    lists = word_lists(folder)
    options["language"] = Language.learn(lists)
    maker, start = WordLines(Prose(LATIN, lists), faces(folder, office=2)), earlier_model("numbers", folder)
    return teach_reader(WordReader, word_layout(LATIN), maker, start, samples, RATE, **options)


if __name__ == "__main__":
    rebuild(__doc__, "words", train, SAMPLES)
