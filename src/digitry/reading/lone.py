"""A second opinion on a doubtful lone digit. The classifier knows that there is only one, and errs less."""

import numpy as np

from digitry.reading.boxes import height_of, points
from digitry.reading.classifier import Classifier
from digitry.reading.models import resolve
from digitry.reading.results import Character, Number

DOUBTFUL, CONVINCING = 0.8, 0.6
"""The reader is overruled only below the first confidence, and only by the classifier above the second."""
WIDEST = 1.3
"""Of a picture of one digit, in heights."""


def with_second_opinion(line: list[Number], grey: np.ndarray, min_confidence: float) -> list[Number]:
    """The numbers of a crop. Where the two models disagree, the chance of being right is at most even."""
    if len(line) != 1 or grey.shape[1] > WIDEST * len(grey):
        return line
    (number,) = line
    narrow = len(number.text) == 2 and np.ptp(points(number.box).real) < height_of(number)
    if number.confidence >= DOUBTFUL or not (len(number.text) == 1 or narrow):
        return line
    opinion = resolve("digits", Classifier).classify(grey)
    if opinion.text == number.text or opinion.confidence <= max(number.confidence, CONVINCING):
        return line
    confidence = round(min(1 - number.confidence, 0.5), 4)
    digit, sure = Character(opinion.text, confidence, number.box), confidence >= min_confidence
    return [Number(digit.text, int(digit.text), confidence, sure, (digit,), number.box)]
