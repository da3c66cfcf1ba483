"""What columns teach, and what they settle, with no model."""

import numpy as np
import pytest

from digitry.errors import DigitryError
from digitry.reading.patterns import Expectation
from digitry.reading.tables.columns import Column, expect, taught
from digitry.reading.tables.drafts import Entry
from digitry.reading.tables.habits import guessed
from digitry.reading.tables.sums import culprits
from digitry.reading.tables.values import amounts


def read(text, confidence=0.99, rival=None):
    """A cell whose picture could also show `rival`."""

    def decode(expectation):
        own = next((own for own in (text, rival) if own and expectation.accept(own)), None)
        return own and Entry(own, 0.95, True, True)

    return Entry(text, confidence, confidence > 0.85, True, decode=decode)


def marked(entries):
    return ["?" * (not entry.sure) + entry.text for entry in entries]


STEADY = ["45.7", "48.4", "7.1", "50.2"]


@pytest.mark.parametrize(
    ("odd", "outcome"),
    [
        (read("457"), "?457"),
        (read("457", rival="45.7"), "?457"),
        (read("457", 0.5, rival="45.7"), "?45.7"),
        (read("457", 0.5), "?457"),
        (read("45.7", 0.6, rival="457"), "45.7"),
        (read("146.0"), "146.0"),
        (read("46,1"), "46,1"),
        (read("n/a"), "n/a"),
        (read("12%"), "12%"),
        (Entry("457", ink=True, exact=True), "457"),
    ],
)
def test_a_columns_form_settles_doubts_and_never_alters_what_is_legible(odd, outcome):
    assert marked(taught([*map(read, STEADY), odd])) == [*STEADY, outcome]


def test_a_form_lifts_no_doubt_that_has_another_reason():
    entry = read("46.1")
    entry.doubt()
    assert marked(taught([*map(read, STEADY), entry]))[-1] == "?46.1"


def test_a_cell_of_two_numbers_or_of_look_alike_letters_is_unsure():
    assert marked(taught(list(map(read, [*STEADY, "12.5 13.1", "IO"]))))[-2:] == ["?12.5 13.1", "?IO"]


def test_a_column_of_many_forms_teaches_nothing():
    texts = ["12.5", "0", "3.85", "26", "1/2"]
    assert marked(taught(list(map(read, texts)))) == texts


def test_a_long_column_teaches_its_width_too():
    assert marked(taught([*(read(f"9.{n}") for n in range(750, 762)), read("19.756")]))[-2:] == [
        "9.761",
        "?19.756",
    ]


@pytest.mark.parametrize(
    ("entry", "known", "outcome"),
    [
        (read("457"), Expectation(decimals=1), "45.7"),
        (read("$457"), Expectation(decimals=2), "$4.57"),
        (read("457", rival="45.7"), Expectation(maximum=100), "?457"),
        (read("457", 0.5, rival="45.7"), Expectation(maximum=100), "45.7"),
        (read("(12.50)"), Expectation(maximum=0), "(12.50)"),
        (read("Total"), Expectation("##"), "Total"),
    ],
)
def test_what_the_user_expects(entry, known, outcome):
    assert marked([expect(entry, known, numbers_only=False)]) == [outcome]


def test_a_column_is_spelt_with_a_pattern_and_a_range():
    assert Column.of("rain, mm=*.#@0..12.5") == Column("rain, mm", "*.#", None, 0, 12.5)
    assert Column.of("low@-40..") == Column("low", minimum=-40)
    with pytest.raises(DigitryError, match="give NAME"):
        Column.of("rain@0-200")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("1,234|12,345,678|567", [1234, 12345678, 567]),
        ("1,234|980|2,500", [1234, 980, 2500]),
        ("1,234|0,5|2,75", [1.234, 0.5, 2.75]),
        ("1,234|2,500", [None, None]),
        ("12.500|1.250.000|980", [12500, 1250000, 980]),
        ("12.500|980|1.250", [12500, 980, 1250]),
        ("12.500|0.125|3", [12.5, 0.125, 3]),
        ("1.125|2|3.375", [1.125, 2, 3.375]),
        ("10 000|1 250,5|$ 7|12¾|−3", [10000, 1250.5, 7, 12.75, -3]),
        ("310|(402)|75", [310, -402, 75]),
        ("(4.20)|(1.35)|(0.80)", [None] * 3),
        ("12.31|(4.20)|8.02|(1.35)", [12.31, None, 8.02, None]),
        ("12.3 (4.5)|12 34|3rd|No.12|A45", [None] * 5),
    ],
)
def test_a_column_settles_its_values(column, values):
    assert [row[0].value for row in amounts([[text] for text in column.split("|")])] == values


def test_a_labelled_row_of_brackets_is_negative_and_an_unlabelled_one_is_not():
    rows = [
        ["Sales", "900", "850"],
        ["Costs", "(402)", "(380)"],
        ["Tax", "20", "18"],
        ["Net", "518", "488"],
        ["", "(12)", "(11)"],
    ]
    assert [row[1].value for row in amounts(rows[:4])] == [900, -402, 20, 518]
    assert amounts([rows[0], *rows[2:]])[-1][1].value is None


def blamed(values, step=1.0, confidences=0.99):
    values = np.array(values, float)
    return culprits(
        values,
        np.full(values.shape, step),
        np.broadcast_to(confidences, values.shape),
        np.zeros(values.shape, bool),
    )


@pytest.fixture
def ledger():
    return np.random.default_rng(0).integers(100, 900, (6, 4))


def test_a_row_and_a_column_that_both_fail_name_their_cell(ledger):
    table = np.column_stack([ledger, ledger.sum(axis=1)])
    table = np.vstack([table, table.sum(axis=0)])
    assert blamed(table) == set()
    table[2, 1] += 37
    assert blamed(table) == {(2, 1)}


def test_a_mean_that_fails_marks_the_most_doubtful_cell_that_explains_it(ledger):
    table = np.column_stack([np.arange(1, 7), ledger, ledger.mean(axis=1).round()])
    assert blamed(table) == set()
    table[4, 3] += 100 if table[4, 3] < 800 else -100
    assert blamed(table, confidences=np.array([0.5, 0.99, 0.99, 0.9, 0.99, 0.99])) == {(4, 3)}


@pytest.mark.parametrize("seed", range(5))
def test_numbers_that_only_drift_have_no_sums(seed):
    assert blamed(900 + np.random.default_rng(seed).integers(-2, 3, (30, 12)).cumsum(axis=1)) == set()


def test_a_column_of_two_numbers_each_may_be_two_columns():
    assert marked(taught([read(f"{n}.5 {n}.25") for n in range(4)])) == [f"?{n}.5 {n}.25" for n in range(4)]


def doubtful(**votes):
    votes = {text[1:]: vote for text, vote in votes.items()}
    best = max(votes, key=votes.get)
    return Entry(best, votes[best], votes[best] > 0.85, True, readings=lambda: dict(votes))


@pytest.mark.parametrize(
    ("odd", "outcome"),
    [
        (doubtful(_248=0.7, _148=0.3), "?148"),
        (doubtful(_248=0.9, _148=0.1), "248"),
        (doubtful(_248=0.8, _148=0.01), "?248"),
        (doubtful(_48=0.6, _148=0.3), "?148"),
    ],
)
def test_a_doubtful_cell_is_guessed_from_what_is_usual_and_stays_unsure(odd, outcome):
    column = [*map(read, ["132", "151", "127", "165", "119", "170"]), odd]
    assert marked(guessed(column))[-1] == outcome


def test_nothing_is_usual_in_a_column_of_many_forms():
    column = [*map(read, ["132", "151", "12", "1.5", "16", "1700"]), doubtful(_48=0.6, _148=0.4)]
    assert marked(guessed(column))[-1] == "?48"
