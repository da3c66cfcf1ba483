"""Rebuild the shipped number reader, from generated lines alone.

    python scripts/install_fonts.py FONTS
    python scripts/train_numbers.py FONTS

It takes about four hours of one core. Run it again after an interruption, and it goes on from its checkpoint.
"""

from rebuilding import rebuild

from digitry.store.model_file import model_path
from digitry.teaching.numbers import train_numbers

SAMPLES = 8_200_000

if __name__ == "__main__":
    rebuild(__doc__, train_numbers, model_path("numbers"), SAMPLES)
