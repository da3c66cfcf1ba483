from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitry.watching.counter import Count, Counter, Point


def follow(values, max_rate=None, counter=None, minutes=1):
    """The verdicts on five whole wheels, read once in so many minutes. None is a missed frame."""
    counter = counter or Counter(max_rate)
    return [
        counter.take(60 * minutes * frame, Count(Decimal(value), Decimal(1), Decimal(2), Decimal(100_000)))
        for frame, value in enumerate(values, 1)
        if value is not None
    ]


def believed(verdicts):
    return [None if verdict.doubt else verdict.value for verdict in verdicts]


def events(verdicts):
    return [verdict.event for verdict in verdicts if verdict.event]


def test_the_first_value_waits_for_two_more_frames():
    assert believed(follow([530, 530, 531, 532])) == [None, None, 531, 532]


@pytest.mark.parametrize("wrong", [30, 930])
@pytest.mark.parametrize("max_rate", [None, 600])
def test_a_wrong_first_value_is_never_believed(wrong, max_rate):
    assert believed(follow([wrong, 530, 530, 530], max_rate)) == [None, None, None, 530]


@pytest.mark.parametrize("wrong", [30, 520, 538, 930, 99999])
@pytest.mark.parametrize("max_rate", [None, 600])
def test_one_wrong_reading_costs_only_itself(wrong, max_rate):
    assert believed(follow([530] * 3 + [wrong, 530, 531], max_rate))[3:] == [None, 530, 531]


def test_a_trembling_last_place_holds_the_value():
    assert believed(follow([530, 530, 530, 531, 530, 531]))[3:] == [531, 531, 531]


def test_a_small_wrong_rise_is_taken_back_aloud_and_is_not_booked_twice():
    verdicts = follow([530] * 5 + [532, 530, 530, 530, 532, 533])
    assert believed(verdicts)[5:] == [532, None, None, 530, 532, 533]
    assert events(verdicts) == ["start", "reset"]
    assert [verdict.total for verdict in verdicts[-3:]] == [532, 532, 533]


def test_a_fast_meter_is_followed_once_its_pace_is_known():
    assert believed(follow([900, 100, 150, 200, 260, 310])) == [None, None, None, 200, 260, 310]


def test_use_during_an_outage_is_a_leap_that_frames_bear_out():
    verdicts = follow([530] * 3 + [None] * 600 + [580, 580, 581], max_rate=10)
    assert believed(verdicts)[3:] == [None, None, 581]
    assert (verdicts[-1].event, verdicts[-1].total) == ("leap", 581)


def test_a_rise_is_bounded_by_the_time_gone_by():
    assert believed(follow([530] * 3 + [577] * 9, max_rate=10))[3:] == [None] * 9


def test_a_digit_misread_for_an_hour_changes_nothing():
    verdicts = follow([530] * 100 + [930] * 60 + [130] * 60 + [531], max_rate=300)
    assert set(believed(verdicts)[100:]) == {None, 531}


def test_a_count_that_was_wrong_by_a_digit_gives_way_in_the_end():
    assert believed(follow([930] * 3 + [530] * 10))[-2:] == [None, 530]
    assert believed(follow([930] * 100 + [530] * 20, minutes=10))[-3:] == [None, 530, 530]


@pytest.mark.parametrize("new", [0, 24817])
def test_a_new_meter_is_announced_and_the_total_goes_on(new):
    verdicts = follow([5371] * 50 + [new] * 5 + [77777] + [new] * 5 + [new + 1], max_rate=60)
    assert believed(verdicts)[-3:] == [None, new, new + 1]
    assert (events(verdicts), verdicts[-1].total) == (["start", "reset"], 5372)


def test_a_roll_over_is_announced_and_its_use_is_counted():
    verdicts = follow([99998] * 3 + [99999, 0, 0, 0, 99999, 1], max_rate=60)
    assert believed(verdicts)[3:] == [99999, None, None, 0, 0, 1]
    assert (events(verdicts), verdicts[-1].total) == (["start", "roll-over"], 100_001)


def test_the_rate_is_the_use_in_an_hour():
    verdicts = follow([*range(500, 520, 2), *[518] * 6])
    assert (verdicts[9].rate, verdicts[-1].rate) == (120, 0)


def test_a_count_from_the_log_needs_no_bearing_out():
    counter = Counter(last=Point(0, Decimal(530), Decimal(1530)))
    assert [(verdict.doubt, verdict.total) for verdict in follow([531], counter=counter)] == [(None, 1531)]


@given(
    st.lists(
        st.sampled_from([0, 1, 5, 530, 531, 533, 930, 99999]).flatmap(
            lambda value: st.lists(st.just(value), max_size=12)
        )
    )
)
def test_a_value_falls_only_when_that_is_announced_and_the_total_never(runs):
    sure = [verdict for verdict in follow([value for run in runs for value in run]) if not verdict.doubt]
    for before, after in zip(sure, sure[1:], strict=False):  # noqa: RUF007
        assert after.value >= before.value or after.event in ("reset", "roll-over")
        assert after.total >= before.total
