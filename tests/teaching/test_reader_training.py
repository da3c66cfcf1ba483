import itertools
import logging
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.errors import DigitryError
from digitry.imaging.lines import Levelling
from digitry.reading.frames import Layout
from digitry.store.datasets import Dataset
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.lines import Faces, NumberLines
from digitry.synth.texts import marks_for
from digitry.teaching.line_lessons import LineLoss, batches
from digitry.teaching.line_network import carried_over
from digitry.teaching.real_lines import split

FONT = matplotlib_fonts() / "DejaVuSans.ttf"
QUICK = {"numbers": True, "fonts": FONT, "threads": 1}


def labelled(pictures, labels):
    return Dataset(
        "mine", [f"{n}.png" for n in range(len(labels))], labels, [np.asarray(one) for one in pictures]
    )


def test_the_gradient_of_the_line_loss_matches_finite_differences():
    rng, layout = np.random.default_rng(0), Layout("0123456789+-.,:/", marks_for("0123456789"))
    lines = NumberLines(layout.alphabet, Faces(find_fonts(sources=FONT))).lines(rng)
    rolling = (line for line in lines if any(abs(mark.roll) > 0.3 for mark in line.marks))
    targets, loss = next(batches(rolling, layout, Levelling(), 256)).y, LineLoss(layout, 0.5, 0.5, 0.5)
    outputs = rng.normal(0, 1, (len(targets), 1, targets.shape[1], layout.outputs)).astype(np.float32)
    gradient = loss(outputs, targets)[1]
    for channels in (
        slice(layout.classes),
        slice(layout.classes, layout.classes + 2),
        slice(-12, -2),
        slice(-2, None),
    ):
        step = np.zeros_like(outputs)
        step[..., channels] = 0.01 * np.sign(gradient[..., channels])
        change = (loss(outputs + step, targets)[0].sum() - loss(outputs - step, targets)[0].sum()) / 2
        assert change > 0.01
        assert change == pytest.approx((gradient * step).sum(), rel=0.02)


def test_training_from_nothing_learns_and_the_same_seed_repeats_it(tmp_path):
    reader = digitry.train(alphabet="01", samples=900, **QUICK)
    assert reader.alphabet == "01+-.,:/"
    assert reader.history["loss"][-1] < 0.6 * reader.history["loss"][0]

    stopped = digitry.train(
        alphabet="01", samples=900, callbacks=[lambda _: True], checkpoint=tmp_path / "run", **QUICK
    )
    assert not stopped.recipe["finished"]
    resumed = digitry.train(alphabet="01", samples=900, checkpoint=tmp_path / "run", **QUICK)
    for name, tensor in reader.network.tensors().items():
        assert np.array_equal(tensor, resumed.network.tensors()[name])


def test_the_shipped_reader_learns_hexadecimal(printed):
    reader = digitry.train(from_model="numbers", alphabet="0123456789ABCDEF", samples=8000, **QUICK)
    readings = [reader.read(printed(text)) for text in ("3FA7", "E94C", "1200")]
    assert [(reading.text, reading.value) for reading in readings] == [
        ("3FA7", None),
        ("E94C", None),
        ("1200", None),
    ]


def test_the_word_reader_learns_cyrillic_from_fonts(tmp_path):
    (tmp_path / "words.txt").write_bytes("дом\r\nгод\r\nмода\r\nдога".encode("utf-8-sig"))
    options = {"fonts": FONT, "word_list": tmp_path / "words.txt", "samples": 6000, "threads": 1}
    digitry.train(from_model="words", alphabet="агдмо", **options).save(tmp_path / "own.safetensors")
    picture = Image.new("L", (190, 50), 255)
    ImageDraw.Draw(picture).text((10, 4), "Дом 125", 0, ImageFont.truetype(FONT, 36))
    reading = digitry.read(picture, model=tmp_path / "own.safetensors")
    assert (reading.text, reading.numbers[0].label) == ("Дом 125", "Дом")


def test_a_reader_of_the_first_release_can_be_tuned(printed):
    released = Path(__file__).parents[1] / "store" / "released" / "reader-1.safetensors"
    tuned = digitry.train(from_model=released, samples=600, learning_rate=0.0005, **QUICK)
    assert tuned.read(printed("101"), single=True).text == "101"


def test_outputs_are_carried_over_by_name():
    shipped, layout = digitry.load("numbers"), Layout("X71+-.,:/")
    views = np.random.default_rng(0).normal(0, 1, (1, 32, 32, 1))
    old, new = (
        shipped.network.predict(views),
        carried_over(shipped.network, shipped.layout, layout, np.random.default_rng(0)).predict(views),
    )
    assert new[..., [0, 2, 3, -1]] == pytest.approx(old[..., [0, 8, 2, shipped.layout.classes + 1]], abs=1e-3)


def test_tuning_learns_a_new_habit_and_reports_before_and_after(printed, caplog):
    """This writer's 7 is an X, which the shipped reader takes for a letter."""
    labels = [f"{a}7{b}" for a, b in itertools.product("123456", "025689")]
    data = labelled([printed(label.replace("7", "X")) for label in labels], labels)
    with caplog.at_level(logging.INFO, "digitry"):
        tuned = digitry.train(from_model="numbers", data=data, samples=2500, **QUICK)
    assert tuned.recipe["pictures"] == 31
    assert tuned.recipe["aside"] == {"pictures": 5, "before": 0.0, "after": 1.0}
    assert "0.0% before, 100.0% after" in caplog.text
    assert tuned.read(printed("-40.25")).text == "-40.25"
    assert digitry.read(printed("1X2")).text != "172"


def test_repeats_stay_on_one_side_of_a_split():
    labels = [str(number % 40) for number in range(120)]
    rest, taken = split(labelled([[[0]]] * 120, labels), 0.5, np.random.default_rng(0))
    assert (len(rest), len(taken)) == (60, 60)
    assert not set(rest.labels) & set(taken.labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": labelled([[[0]]], ["12 kWh"])}, r"0\.png, '12 kWh'"),
        ({"alphabet": "+-"}, "besides the signs"),
        ({"alphabet": "〇一二"}, "no usable font"),
        ({"samples": 0}, "samples"),
        ({"from_model": "digits"}, "a number reader is needed"),
        ({"words": True}, "cannot be chosen"),
        ({"numbers": False, "words": True, "alphabet": "12"}, "needs some letters"),
        ({"numbers": False, "word_list": "missing.txt"}, "missing.txt"),
        ({"hidden": (10,)}, "cannot be chosen"),
    ],
)
def test_what_cannot_be_trained_is_refused_at_once(options, message):
    with pytest.raises(DigitryError, match=message):
        digitry.train(**QUICK | options)
