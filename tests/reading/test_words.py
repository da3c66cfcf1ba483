"""Printed words, labels and units."""

import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.errors import DigitryError
from digitry.imaging.lines import UNREAD
from digitry.plots.annotation import _font, _legible
from digitry.reading.language import Language
from digitry.synth import effects
from digitry.synth.fonts.faces import Font, matplotlib_fonts
from digitry.synth.ink.drawing import read_as_written
from digitry.synth.ink.handwriting import handwrite

BILL = [
    ("Garden supplies", 40, 40, 30),
    ("Weight", 420, 100, 26), ("12.5 kg", 420, 135, 26),
    ("Subtotal", 40, 220, 26), ("86.40", 420, 220, 26),
    ("Grand total:", 40, 270, 26), ("USD 95.04", 364, 270, 26),
    ("Thank you for your visit", 40, 400, 22),
]  # fmt: skip


@pytest.fixture(scope="module")
def bill(sheet):
    return sheet(BILL)


@pytest.mark.parametrize("font", ["DejaVuSans", "STIXGeneral"])
@pytest.mark.parametrize(
    "text",
    [
        "Rainfall (mm), 1998",
        "Größe und Gewicht",
        "Année précédente",
        "Población: 45%",
        "Serial A45-B7",
        "Illinois",
    ],
)
def test_printed_words_are_read(typeset, text, font):
    assert digitry.read(typeset(text, font, 32), words=True).text == text


def test_a_page_gives_its_words_in_reading_order(bill):
    reading = digitry.read(bill, words=True)
    assert reading.text.splitlines() == [
        "Garden supplies", "Weight", "12.5 kg", "Subtotal 86.40", "Grand total: USD 95.04",
        "Thank you for your visit",
    ]  # fmt: skip
    assert reading.sure
    assert np.abs(np.subtract(reading.words[0].box[0], (42, 29))).max() <= 8
    assert reading.to_dict()["words"][0].keys() == {"text", "confidence", "sure", "box"}


def test_a_number_has_the_label_before_or_above_it_and_its_unit(bill):
    numbers = digitry.read(bill, words=True).numbers
    assert [(number.label, number.value, number.unit) for number in numbers] == [
        ("Weight", 12.5, "kg"), ("Subtotal", 86.4, None), ("Grand total", 95.04, "USD"),
    ]  # fmt: skip
    assert [number.unit for number in digitry.read(bill).numbers] == ["kg", None, "USD"]


@pytest.mark.parametrize(
    ("label", "text"), [("TOTAL", "95.04"), ("weight", "12.5"), ("grand total", "95.04"), ("tax", "")]
)
def test_a_label_chooses_the_numbers(bill, label, text):
    assert digitry.read(bill, label=label).text == text


@pytest.mark.parametrize("label", ["", " : ", 5])
def test_a_label_must_be_a_word(bill, label):
    with pytest.raises(DigitryError, match="label"):
        digitry.read(bill, label=label)


@pytest.mark.parametrize("word", ["Погода", "Ελλάδα", "שלום", "Հայաստան", "٤٥٦٧"])
def test_an_unknown_script_is_unread_writing(typeset, word):
    reading = digitry.read(typeset(word), words=True)
    assert UNREAD in reading.text and not reading.sure
    assert not any(number.sure for number in digitry.read(typeset(word)).numbers)


@pytest.mark.parametrize("seed", range(6))
def test_a_handwritten_word_is_unread_writing(seed):
    font = Font(matplotlib_fonts() / "DejaVuSans-Oblique.ttf")
    drawing = handwrite(read_as_written("evening"), font, np.random.default_rng(seed))
    reading = digitry.read(effects.to_bytes(1 - drawing.ink[12:-8]), words=True)
    assert reading.words and not any(word.sure for word in reading.words)


def test_a_blank_has_no_words():
    assert digitry.read(Image.new("L", (200, 50), 240), words=True).words == ()


def test_a_language_prefers_its_own_words_and_an_even_case():
    language = Language.learn([["total", "totals", "tonal", "all", "ally", "tall"]])
    for usual, odd in (("Total", "Tatal"), ("All", "AII"), ("tall", "ta11"), ("total", "tOtal")):
        assert language.cost(usual) < language.cost(odd)
    assert pickle.loads(pickle.dumps(language)).cost("Total") == language.cost("Total")


def test_a_saved_word_reader_keeps_its_language(tmp_path):
    digitry.load("words").save(tmp_path / "copy.safetensors")
    copy = digitry.load(tmp_path / "copy.safetensors")
    assert copy.language.cost("number") < copy.language.cost("nunber") - 3


@pytest.mark.parametrize("formula", ["CO2", "H2O", "NO2 level"])
def test_an_o_in_a_formula_is_a_letter(typeset, formula):
    assert digitry.read(typeset(formula, "DejaVuSerif"), words=True).text == formula


def test_labels_are_drawn_with_their_accents_and_currency_signs():
    assert not any(
        _font(20).getmask(own).getbbox() == _font(20).getmask("\uffff").getbbox() for own in "€£ßé"
    )
    assert _legible("Café €५") == "Café €5"


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "STIXGeneral.ttf"])
def test_a_word_of_low_letters_gains_no_capital(font):
    page, words = Image.new("L", (500, 300), 250), ["works", "companies", "occur", "costs"]
    for row, word in enumerate(words):
        ImageDraw.Draw(page).text(
            (40, 30 + 60 * row), word, 20, ImageFont.truetype(matplotlib_fonts() / font, 21)
        )
    assert digitry.read(page, words=True).text.split() == words
