"""Whatever a user types as a pattern or a crop is understood, or refused with a message."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.errors import DigitryError
from digitry.reading.crops import Crop
from digitry.reading.patterns import Expectation, Pattern

ALPHABET = "0123456789+-.,:/"
LIMITS = st.none() | st.floats() | st.integers(-(10**30), 10**30)


@settings(max_examples=500)
@given(
    st.none() | st.text("#*?.,-1x", max_size=8),
    st.none() | st.integers(-1, 4),
    LIMITS,
    LIMITS,
    st.lists(st.text(ALPHABET, max_size=6), max_size=5),
)
def test_any_expectation_judges_any_text_or_is_refused(pattern, decimals, minimum, maximum, texts):
    try:
        expectation = Expectation(pattern, decimals, minimum, maximum)
        expectation.check(ALPHABET)
    except DigitryError:
        return
    for text in texts:
        assert expectation.may_start(text) in (True, False)
        if (reading := expectation.accept(text)) and (value := expectation.value(reading)) is not None:
            assert (minimum is None or value >= minimum) and (maximum is None or value <= maximum)


@settings(max_examples=300)
@given(st.text("0129,=:#?-. a²٣", max_size=14))
def test_any_crop_lies_within_the_picture_or_is_refused(text):
    with suppress(DigitryError):
        left, top, right, bottom = Crop.of(text).within((50, 80))
        assert 0 <= left < right <= 80 and 0 <= top < bottom <= 50


def test_decimals_are_put_only_into_plain_digits():
    assert [Expectation(decimals=1).accept(text) for text in ("-", "<5", "10^6", "45")] == [
        None,
        None,
        None,
        "4.5",
    ]


def test_a_pattern_that_would_make_a_regular_expression_backtrack_for_ever_is_judged():
    assert not Pattern("*" * 50 + "1?" * 24 + ":").matches("1" * 200)
