from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.imaging.lines import LETTERS, MARKS, SIGNS, UNREAD
from digitry.reading.notation import for_scripts, parse

quick = settings(max_examples=400, deadline=None, derandomize=True)


@pytest.mark.parametrize(
    ("written", "text", "value", "unit"),
    [
        ("9·093", "9.093", 9.093, None), ("·182", ".182", 0.182, None), ("−5", "-5", -5, None),
        ("$(1,307.25)", "(1,307.25)", -1307.25, "$"), ("($12)", "(12)", -12, "$"),
        ("(482.60)", "(482.60)", -482.6, None), ("(402)", "(402)", None, None),
        ("(12.5%)", "(12.5)", None, "%"), ("(-3)", "(-3)", -3, None), ("-€7.90", "-7.90", -7.9, "€"),
        ("6.12E+04", "6.12E+04", 61200, None), ("1e-5", "1e-5", 0.00001, None),
        ("2.5×10⁴", "2.5×10^4", 25000, None), ("7.1x10⁻³", "7.1×10^-3", 0.0071, None),
        ("10⁶", "10^6", 1000000, None), ("48²", "48^2", None, None), ("12.5¹", "12.5^1", None, None),
        ("9e999", "9e999", None, None), ("$12⁹⁹", "12.99", 12.99, "$"), ("12⁹⁹€", "12.99", 12.99, "€"),
        ("12⁹⁹", "12^99", None, None), ("12¾", "12+3/4", 12.75, None), ("-1½", "-1+1/2", -1.5, None),
        ("2⁵/16", "2+5/16", 2.3125, None), ("¾", "3/4", 0.75, None), ("3/4", "3/4", None, None),
        ("<0.05", "<0.05", None, None), ("±0.5", "±0.5", None, None), ("12°30′", "12°30′", None, None),
        ("1'32\"47", "1:32.47", None, None), ("1'234.50", "1'234.50", 1234.5, None),
        ("64%", "64", 64, "%"), ("1532kWh", "1532", 1532, "kWh"), ("4.2K", "4.2", 4.2, "K"),
        ("-3.5°C", "-3.5", -3.5, "°C"), ("RM12.50", "12.50", 12.5, "RM"), ("No.12", "12", 12, None),
        ("2019),", "2019", 2019, None), ("21st", "21", 21, None), ("12.50-", "12.50-", -12.5, None),
    ],
)  # fmt: skip
def test_a_number_keeps_every_mark_that_bears_on_its_value(written, text, value, unit):
    notation = parse(written)
    assert (notation.text, notation.value, notation.unit, notation.doubtful) == (text, value, unit, False)
    assert type(notation.value) is type(value)


@pytest.mark.parametrize("written", ["A45", "12B34", "E4", "B0", "A-45", "m³", "kg", "-", "", LETTERS + "4"])
def test_a_code_is_a_word(written):
    assert parse(written) is None


@pytest.mark.parametrize("written", ["12†", "12*", "45Q", f"1{UNREAD}3", f"12{LETTERS}", "(482.60", "12°30¹"])
def test_what_stands_in_or_against_a_number_leaves_it_in_doubt(written):
    assert parse(written).doubtful


def test_a_word_that_is_written_against_a_number_is_its_label():
    assert [parse(written).label for written in ("No.12", "Tel:0312", "RM12", "#7")] == [
        "No.",
        "Tel:",
        None,
        None,
    ]


def test_a_readers_own_digits_make_no_word():
    assert parse("12B34", "ABCDEF")[:2] == ("12B34", None)


@quick
@given(st.text("0123456789aKm" + SIGNS + MARKS, max_size=9))
def test_no_digit_is_ever_dropped_or_added(written):
    if (notation := parse(written)) and not notation.doubtful and notation.unit is None:
        assert sum(map(str.isdigit, notation.text)) == sum(map(str.isdigit, written))


@quick
@given(st.decimals("1", "9.99", places=2), st.integers(-30, 30), st.sampled_from(["{}E{}", "{}×10^{}"]))
def test_plain_output_is_the_decimal_value(mantissa, exponent, form):
    written = form.format(mantissa, exponent)
    if "^" in written:
        base, power = written.split("^")
        written = base + power.translate(str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"))
    plain = for_scripts(*parse(written)[:2])
    assert Decimal(plain) == mantissa.scaleb(exponent) and "E" not in plain
