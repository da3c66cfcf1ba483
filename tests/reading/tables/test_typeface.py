"""A table's plain digits settle its doubtful ones."""

from dataclasses import replace

import numpy as np
import pytest

import digitry
from digitry.reading.rectify import Patch
from digitry.reading.tables.typeface import Typeface


@pytest.mark.parametrize(("shown", "rival"), ["41", "14", "56", "83"])
def test_a_doubtful_digit_becomes_the_one_that_it_looks_like_and_stays_in_doubt(sheet, shown, rival):
    pipeline = digitry.load("numbers").pipeline("words", 0.85, 1)
    texts = ["1234", "5678", "9014", "8356", "4185", "6302", f"2{shown}7"]
    *plain, line = pipeline.lines(
        [Patch.whole(np.asarray(sheet([(text, 8, 20, 30)], (90, 40)))) for text in texts]
    )
    layout, look = pipeline.numbers.layout, line.numbers[0]
    chances, classes = look.chances.copy(), layout.encode(shown + rival)
    chances[:, classes] = chances[:, classes].sum(axis=1, keepdims=True) * (0.4, 0.6)
    look = replace(look, chances=chances)
    look = replace(look, spellings=look.spelt(layout))
    assert look.best[0] == f"2{rival}7"
    [weighed] = Typeface(plain, layout).weighed(replace(line, numbers=[look])).numbers
    assert weighed.best[0] == f"2{shown}7" and weighed.certainty < 0.9
