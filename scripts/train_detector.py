"""Rebuild the shipped detector, from generated photos alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_detector.py FONTS

It starts from the detector of commit 0b06ddb, and takes about half an hour of one core. Run it again after an
interruption, and it goes on from its checkpoint.
"""

from pathlib import Path
from typing import Any

from rebuilding import earlier_model, faces, rebuild, word_lists

from digitry.reading.detector import Detector
from digitry.synth.pages.scribe import Scribe
from digitry.synth.prose import LATIN, Prose
from digitry.teaching.detector import train_detector

PHOTOS = 450_000


def train(folder: Path, samples: int, **options: Any) -> Detector:
    scribe = Scribe(faces(folder, office=1), Prose(LATIN, word_lists(folder)))
    return train_detector(scribe, samples, start=earlier_model("detector", folder), **options)


if __name__ == "__main__":
    rebuild(__doc__, "detector", train, PHOTOS)
