import numpy as np
import pytest

from digitry.reading.lone import with_second_opinion
from digitry.reading.results import Character, Number


def guess(text, confidence, grey):
    rows, columns = grey.shape
    box = ((8, 8), (columns - 8, 8), (columns - 8, rows - 8), (8, rows - 8))
    characters = tuple(Character(character, confidence, box) for character in text)
    return [Number(text, int(text), confidence, confidence >= 0.8, characters, box)]


@pytest.mark.parametrize("text", ["9", "14"])
def test_a_doubtful_guess_at_a_lone_digit_is_mended_and_stays_unsure(typeset, text):
    grey = np.asarray(typeset("4"))
    (number,) = with_second_opinion(guess(text, 0.4, grey), grey, 0.8)
    assert (number.text, number.value, number.sure) == ("4", 4, False)
    assert [character.text for character in number.characters] == ["4"]


@pytest.mark.parametrize(
    ("shown", "text", "confidence"), [("4", "9", 0.9), ("4", "4", 0.4), ("48", "48", 0.4)]
)
def test_a_firm_an_agreed_or_a_longer_reading_stands(typeset, shown, text, confidence):
    grey = np.asarray(typeset(shown))
    line = guess(text, confidence, grey)
    assert with_second_opinion(line, grey, 0.8) == line
