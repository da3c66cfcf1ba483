"""Rebuild the shipped detector, from generated photos alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_detector.py FONTS

It takes about 20 minutes of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from rebuilding import rebuild

from digitry.reading.detector import SHIPPED_PATH
from digitry.teaching.detector import PHOTOS, train_detector

if __name__ == "__main__":
    rebuild(__doc__, train_detector, SHIPPED_PATH, PHOTOS)
