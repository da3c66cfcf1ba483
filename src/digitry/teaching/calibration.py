"""Fitting the model of confidence to how often generated pictures are read right."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from digitry.imaging.lines import LETTERS, UNREAD
from digitry.reading.confidence import Calibration, Evidence, logit
from digitry.reading.detector import Detector
from digitry.reading.line_model import LineModel
from digitry.reading.notation import parse
from digitry.reading.pipeline import Pipeline
from digitry.reading.recognise import recognise
from digitry.reading.rectify import Patch
from digitry.reading.spelling import settle_wheels, tidy
from digitry.reading.voting import elect, text_of
from digitry.synth.camera import Line
from digitry.synth.lines import LineMaker
from digitry.synth.pages.photos import Photo

Trial = tuple[Evidence, bool]
"""The evidence for a reading, and whether it was right."""


def generated_accuracy(
    reader: LineModel, maker: LineMaker, count: int, threads: int | None
) -> Callable[[], dict[str, float]]:
    """A measure for each epoch: the share of the same `count` generated lines that are read right."""
    lines = _supply(maker, 2, count)

    def measure() -> dict[str, float]:
        return {"accuracy": float(np.mean([right for _, right in _read(reader, lines, threads)]))}

    return measure


def calibrate(reader: LineModel, maker: LineMaker, count: int, threads: int | None = None) -> None:
    """Fit the reader's slope and shift on `count` new generated lines."""
    trials = [
        (evidence, right)
        for evidence, right in _read(reader, _supply(maker, 3, count), threads)
        if evidence.length
    ]
    features = np.array([(logit(evidence.chance), 1) for evidence, _ in trials]).reshape(-1, 2)
    reader.calibration = Calibration(*_fitted(features, 0, trials, [1, 0], [(0.2, 3), (-8, 3)]))


def fit_doubts(detector: Detector, pipeline: Pipeline, photos: Iterator[Photo], count: int) -> None:
    """Fit the detector's weights on the numbers that `pipeline`, which uses it, reads in `count` photos."""
    trials = [trial for photo in itertools.islice(photos, count) for trial in _numbers_read(pipeline, photo)]
    own = pipeline.numbers.calibration
    given = np.array([own.slope * logit(evidence.chance) + own.shift for evidence, _ in trials])
    features = np.array([evidence.doubts for evidence, _ in trials])
    if len(trials):
        bounds = [(-10, 0)] * features.shape[1]  # No doubt may raise a confidence.
        detector.doubts = _fitted(features, given, trials, [0] * features.shape[1], bounds)


def _fitted(
    features: np.ndarray,
    given: np.ndarray | float,
    trials: Sequence[Trial],
    start: Sequence[float],
    bounds: Sequence[tuple[float, float]],
) -> list[float]:
    """Logistic regression. As in Platt's method, outcomes are not quite trusted, so a few prove little."""
    right = np.array([right for _, right in trials], bool)
    ideal = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))

    def surprise(weights: np.ndarray) -> float:
        scores = features @ weights + given
        return -float(np.sum(ideal * log_expit(scores) + (1 - ideal) * log_expit(-scores)))

    return [round(weight, 3) for weight in minimize(surprise, start, bounds=bounds).x.tolist()]


def _supply(maker: LineMaker, stream: int, count: int) -> list[Line]:
    return list(itertools.islice(maker.lines(np.random.default_rng([0, stream]), views=1), count))


def _read(reader: LineModel, lines: Sequence[Line], threads: int | None) -> Iterator[Trial]:
    """Each line's most doubtful word. Lines with no answer to give have a length of 0."""
    for line, looks in zip(
        lines, recognise(reader, [Patch.whole(line.view) for line in lines], threads), strict=True
    ):
        words, truth = elect(looks, str), line.text
        if reader.NUMERIC:
            truth, places = tidy(truth, range(len(truth)))
            truth = settle_wheels(truth, places, np.array([[mark.roll] * 10 for mark in line.marks]))
        text = "".join(map(text_of, words))
        vote = min((word[0].vote for word in words), default=0.0)
        truth = "".join(re.sub(f"{UNREAD}+", UNREAD, truth).split())
        yield Evidence(vote, len(text.strip(LETTERS + UNREAD))), text == truth


def _numbers_read(pipeline: Pipeline, photo: Photo) -> Iterator[Trial]:
    """Numbers at the photo's edge are left out, since nobody can tell what was cut off."""
    corners, decoder, (rows, columns) = photo.corners @ (1, 1j), pipeline.decoder, photo.grey.shape
    for line in pipeline.pages([photo.grey])[0].lines:
        for written in decoder.spelt(line) if line.patch.spot else ():
            if (notation := decoder.parse(text_of(written.glyphs)) if written.counted else None) is None:
                continue
            centre = line.patch.origin + line.patch.step * np.mean(
                [glyph.corners for glyph in written.glyphs]
            )
            (start, _, top, bottom), heading = corners.T, corners[:, 1] - corners[:, 0] + 1e-6
            along = ((centre - start) / heading).real.clip(0, 1)
            nearest = int((abs(start + along * heading - centre) / abs(bottom - top)).argmin())
            on_it = abs(start + along * heading - centre)[nearest] < abs(bottom - top)[nearest]
            if on_it and not all(
                2 < own.real < columns - 2 and 2 < own.imag < rows - 2 for own in corners[nearest]
            ):
                continue
            truth = parse(photo.words[nearest].text) if on_it else None
            yield (
                decoder.evidence(written, line),
                bool(truth and _digits(truth.text) == _digits(notation.text)),
            )


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))
