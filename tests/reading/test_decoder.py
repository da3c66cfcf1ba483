import itertools
import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.reading.notation import value_of
from digitry.reading.patterns import Expectation, Pattern
from digitry.reading.spelling import Spelling, settle_wheels, spell, tidy
from digitry.synth.ink.drums import wheel_positions

quick = settings(max_examples=300, deadline=None, derandomize=True)


def spelt(chances, *others):
    return {text: Spelling(*rest) for text, *rest in spell(chances[None], *others)[0]}


@pytest.mark.parametrize("seed", range(5))
def test_the_search_sums_every_way_of_spelling_a_text(seed):
    chances = np.random.default_rng(seed).dirichlet([3, 3, 3], 4)
    chances[2] = (1, 0, 0) if seed % 2 else chances[2]
    chances = chances[: 4 if seed % 2 else 3]
    exact = defaultdict(float)
    for path in itertools.product(range(3), repeat=len(chances)):
        text = "".join(" 12"[key] for key, _ in itertools.groupby(path) if key)
        exact[text] += chances[range(len(path)), path].prod()
    found = spelt(chances, "12", lambda prefix: True)
    assert max(exact, key=exact.get) in found
    assert {text: one.probability for text, one in found.items()} == pytest.approx(
        {text: exact[text] for text in found}
    )


def test_steering_finds_a_text_that_filtering_would_have_lost():
    chances = np.array([[0, 0.6, 0.4], [1, 0, 0]] * 8)
    assert "22222222" not in spelt(chances, "12")
    steered = spelt(chances, "12", Expectation("########", minimum=22222222, maximum=30000000).may_start)
    assert steered["22222222"].probability == pytest.approx(0.4**8)
    assert steered["22222222"].frames == tuple(range(0, 16, 2))


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("12.", "12"), (":12", "12"), ("-.5", "-.5"), ("12.50-", "12.50-"), (". ,", ""), ("- 5", "-5"),
        (" 12  34. ", "12 34"), ("12 . 34", "12 34"), ("1/2/3", "1/2/3"), ("< 0.05", "<0.05"),
        ("64 %", "64%"), ("12 - 15", "12 - 15"), ("$ 12", "$12"),
    ],
)  # fmt: skip
def test_what_says_nothing_is_dropped_and_a_number_is_closed_up(raw, text):
    tidied, frames = tidy(raw, range(len(raw)))
    assert tidied == text == "".join(raw[frame] for frame in frames)


def test_only_narrow_spaces_part_thousands():
    assert tidy("1 234 567,5", [0, 3, 6, 10, 14, 17, 20, 24, 28, 31, 34])[0] == "1234567,5"
    assert tidy("250 118", [0, 4, 8, 14, 20, 24, 28])[0] == "250 118"


def test_two_spaces_in_a_row_are_spelt_as_one():
    chances = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0], [0.5, 0, 0.5], [0, 1, 0]])
    assert {text: own.probability for text, own in spelt(chances, "1 ").items()} == {"1 1": 1}


def test_a_wheel_beside_a_steady_nine_keeps_its_digit_however_early_it_turns():
    rolls = np.repeat(np.array([0, -0.3, 0, 0.1])[:, None], 10, axis=1)
    assert settle_wheels("4892", range(4), rolls) == "4792"


@quick
@given(
    st.integers(0, 99),
    st.integers(0, 3),
    st.floats(0, 0.999),
    st.lists(st.floats(-0.2, 0.2), min_size=4, max_size=4),
)
def test_loose_wheels_follow_the_last(start, nines, turn, play):
    count = int(str(start) + "9" * nines) + turn
    positions = np.add(wheel_positions(count, 5), [*play, 0])
    named = np.floor(positions + 0.45).astype(int)
    rolls = np.repeat((positions - named)[:, None], 10, axis=1)
    read = settle_wheels("".join(str(digit % 10) for digit in named), range(5), rolls)
    assert int(read) == int(count + 0.45) % 100_000


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("007", 7), ("-7.2", -7.2), ("+3", 3), (".5", 0.5), ("1.111", 1.111), ("12,5", 12.5),
        ("0,125", 0.125),
        ("1,234.50", 1234.5), ("1.234,50", 1234.5), ("1,234,567", 1234567), ("1.234.567", 1234567),
        ("12,34,567", 1234567), ("12.50-", -12.5), ("९८.५", 98.5), ("9" * 40, int("9" * 40)),
        ("1,234", None), ("08:45", None), ("1/2", None), ("12.03.2024", None), ("3-4", None),
        ("1,23.4", None),
    ],
)  # fmt: skip
def test_a_value_is_given_only_where_there_is_just_one(text, value):
    assert value_of(text) == value
    assert type(value_of(text)) is type(value)


def test_a_range_can_settle_what_a_comma_means():
    assert Expectation(minimum=1000).value("1,234") == 1234
    assert Expectation(maximum=10).value("1,234") == 1.234


@quick
@given(
    st.lists(st.sampled_from(["#", "#?", "*", ".", ".?", "-?", "1"]), min_size=1, max_size=5),
    st.text("12.-", max_size=5),
)
def test_a_pattern_agrees_with_its_regular_expression(parts, text):
    pattern = Pattern("".join(parts))
    expression = pattern.text.replace(".", r"\.").replace("#", r"\d").replace("*", r"(\d*)")
    assert pattern.matches(text) == bool(re.fullmatch(expression, text))
    assert not pattern.matches(text) or all(pattern.may_start(text[:end]) for end in range(len(text)))


@quick
@given(
    st.from_regex(r"-?[0-9]{1,5}([.,][0-9]{1,3})?", fullmatch=True),
    st.sampled_from([None, 0, 1, 3]),
    st.floats(0, 1.5),
    st.floats(0, 1.5),
)
def test_steering_never_rules_out_a_text_that_is_in_range(text, decimals, below, above):
    reading = Expectation(decimals=decimals).accept(text)
    if reading is None or (value := value_of(reading)) is None:
        return
    expectation = Expectation(None, decimals, value - below * abs(value), value + above * abs(value))
    assert expectation.accept(text) == reading
    assert all(expectation.may_start(text[: end + 1]) for end in range(len(text)))
