import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import digitry
from digitry.errors import DigitryError
from digitry.reading.classifier import Classifier
from digitry.store.model_file import read_model, write_model


class FixedScores:
    def __init__(self, *odds):
        self.scores = np.log(np.float32(odds))

    def predict(self, x, threads=None):
        return np.tile(self.scores, (len(x), 1))


def test_probabilities_are_the_softmax_of_the_scores_over_the_temperature(printed):
    result = Classifier(FixedScores(1, 81), ["07", "B"], temperature=2).classify(printed("1"))
    assert result.probabilities == pytest.approx({"07": 0.1, "B": 0.9})
    assert (result.text, result.confidence, result.sure) == ("B", pytest.approx(0.9), True)


def test_not_a_glyph_takes_confidence_from_the_best_guess(printed):
    result = Classifier(FixedScores(1, 3, 6), "ab").classify(printed("1"))
    assert result.probabilities == pytest.approx({"a": 0.4, "b": 0.6})
    assert (result.text, result.sure) == ("b", False)


def test_min_confidence_moves_the_line(printed):
    classifier = Classifier(FixedScores(3, 7), "ab")
    assert classifier.classify(printed("1"), min_confidence=0.6).sure
    assert not classifier.classify(np.zeros((9, 9)), min_confidence=0).sure
    with pytest.raises(DigitryError, match="from 0 to 1"):
        classifier.classify(printed("1"), min_confidence=80)


def test_many_pictures_keep_their_order_across_batches(matcher, printed):
    pictures = [printed(digit) for digit in "3141592"]
    assert "".join(result.text for result in matcher.classify_many(iter(pictures * 40))) == "3141592" * 40
    assert matcher.classify_many([]) == []


def test_a_saved_or_pickled_classifier_gives_the_same_answers(matcher, matcher_file, printed):
    expected = matcher.classify(printed("5", 20))
    assert digitry.classify(printed("5", 20), model=matcher_file) == expected
    assert pickle.loads(pickle.dumps(matcher)).classify(printed("5", 20)) == expected


def test_one_classifier_serves_many_threads(matcher, printed):
    pictures = [printed(digit, height) for digit in "0123456789" for height in range(14, 24)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(matcher.classify, pictures)) == [matcher.classify(each) for each in pictures]


@pytest.mark.parametrize(
    "change",
    [
        {"alphabet": list("012")},
        {"alphabet": list("0123456780")},
        {"alphabet": list(range(10))},
        {"temperature": 0},
        {"min_confidence": "high"},
        {"preprocessing": {"version": 99}},
        {"network": None},
    ],
)
def test_a_model_that_does_not_fit_together_is_refused_on_loading(matcher_file, tmp_path, change):
    stored = read_model(matcher_file)
    write_model(tmp_path / "odd", stored.kind, stored.metadata | change, stored.tensors)
    with pytest.raises(DigitryError, match="odd: "):
        digitry.load(tmp_path / "odd")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.data(), JSON)
def test_any_metadata_gives_a_working_model_or_a_clear_error(matcher_file, printed, data, value):
    stored = read_model(matcher_file)
    holder, key = stored.metadata, data.draw(st.sampled_from([*stored.metadata, "network", "network"]))
    while holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 3)):
        holder = holder[key]
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = value
    path = matcher_file.with_name("fuzzed")
    write_model(path, stored.kind, stored.metadata, stored.tensors)
    try:
        assert 0 <= digitry.load(path).classify(printed("7")).confidence <= 1
    except DigitryError as error:
        assert str(path) in str(error)


def test_a_model_of_another_kind_is_refused(printed):
    with pytest.raises(DigitryError, match="a glyph classifier is needed"):
        digitry.classify(printed("7"), model=FixedScores(1))
