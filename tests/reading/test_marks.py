"""Marks that change a value, and displays as they are: drawn cases of each kind, and fresh ones like them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.synth.fonts.faces import matplotlib_fonts

CASES = Path(__file__).parent / "cases"
FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSans-Bold")
SURE = {
    "angle-1": ("12°30′", None), "bracket-amount-1": ("(482.60)", -482.6),
    "bracket-amount-2": ("(1,307.25)", -1307.25), "early-wheel-1": ("0047992", 47992),
    "early-wheel-2": ("0253981", 253981), "early-wheel-3": ("04799", 4799),
    "exponent-display-1": ("3.4E-6", 3.4e-6), "exponent-display-2": ("9.1E2", 910),
    "exponent-display-3": ("2.75E-5", 2.75e-5), "exponent-print-1": ("6.12E+04", 61200),
    "exponent-print-2": ("4.7e-05", 4.7e-5), "exponent-print-8": ("1e-5", 1e-5),
    "exponent-print-9": ("2.5E+03", 2500), "footnote-9": ("12.5^1", None), "fraction-1": ("12+3/4", 12.75),
    "fraction-2": ("26+3/4", 26.75), "fraction-3": ("3+1/2", 3.5), "fraction-9": ("1+1/2", 1.5),
    "game-font-1": ("2:41", None), "game-font-2": ("175/300", None), "lap-time-1": ("1:32.47", None),
    "lap-time-2": ("2:08.65", None), "minus-apart-1": ("-7.5", -7.5), "minus-apart-2": ("-94", -94),
    "minus-apart-3": ("-6", -6), "minus-apart-4": ("-52", -52), "odd-symbol-1": ("-7.90", -7.9),
    "power-1": ("10^6", 10**6), "power-2": ("7.1×10^-3", 0.0071), "power-9": ("3×10^8", 3 * 10**8),
    "qualifier-1": ("<0.05", None), "qualifier-2": (">100", None), "qualifier-3": ("±0.5", None),
    "raised-cents-1": ("12.99", 12.99), "raised-cents-2": ("19.99", 19.99), "unlit-display-2": ("1", 1),
    "strip-1": ("8412 13004 12124 48324 23162", None),
}  # fmt: skip


def face(name, size):
    return ImageFont.truetype(matplotlib_fonts() / f"{name}.ttf", size)


def sure_text(picture, **options):
    reading = digitry.read(picture, **options)
    return reading.text if reading.sure else f"unsure: {reading.text}"


@pytest.mark.parametrize("name", SURE)
def test_a_drawn_case_is_read_and_sure(name):
    reading = digitry.read(CASES / f"{name}.png")
    assert (reading.text, reading.value, reading.sure) == (*SURE[name], True)


@pytest.mark.parametrize("name", ["code-1", "code-2", "code-3", "error-code-1", "unlit-display-1"])
def test_a_drawn_case_has_no_number(name):
    assert digitry.read(CASES / f"{name}.png").numbers == ()


@pytest.mark.parametrize("name", ["struck-1", "struck-2"])
def test_a_drawn_case_that_is_struck_out_is_unsure(name):
    assert sure_text(CASES / f"{name}.png").startswith("unsure: 45")


def test_the_drawn_faint_digit_is_read_or_doubted():
    reading = digitry.read(CASES / "faint-1.png")
    assert reading.text == "04817" or not reading.sure


def test_a_pattern_keeps_a_minus_that_stands_apart():
    assert sure_text(CASES / "minus-apart-2.png", pattern="-?#*") == "-94"


def test_a_fax_whose_pixels_are_not_square_is_read(sheet, tmp_path):
    assert digitry.read(CASES / "fax-1.tif").text.split() == [
        "20417",
        "12.03.2024",
        "6",
        "-15.00",
        "1,249.90",
        "9",
        "606",
    ]
    page = sheet([("Account 58213", 60, 80, 28), ("Balance -340.75", 60, 140, 28)]).resize(
        (640, 240), Image.BOX
    )
    page.point(lambda tone: 255 * (tone > 150)).convert("1").save(tmp_path / "fax.tif", dpi=(204, 98))
    assert digitry.read(tmp_path / "fax.tif").text == "58213\n-340.75"


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize(
    ("shown", "text", "value", "unit"),
    [
        ("9·093", "9.093", 9.093, None), ("·182", ".182", 0.182, None), ("45·7", "45.7", 45.7, None),
        ("$(2,940.18)", "(2,940.18)", -2940.18, "$"), ("(402)", "(402)", None, None),
        ("8.35E-07", "8.35E-07", 8.35e-7, None), ("2.5×10⁴", "2.5×10^4", 25000, None),
        ("10³", "10^3", 1000, None), ("48²", "48^2", None, None), ("$24⁹⁵", "24.95", 24.95, "$"),
        ("7¼", "7+1/4", 7.25, None), ("<0.01", "<0.01", None, None), ("≥65", "≥65", None, None),
        ("±2.5", "±2.5", None, None), ("48°52′", "48°52′", None, None), ("3'07\"25", "3:07.25", None, None),
        ("64%", "64", 64, "%"), ("1532 kWh", "1532", 1532, "kWh"), ("4.2K", "4.2", 4.2, "K"),
        ("RM12.50", "12.50", 12.5, "RM"), ("No.12", "12", 12, None), ("-£3.20", "-3.20", -3.2, "£"),
    ],
)  # fmt: skip
def test_marks_and_units_are_read(typeset, shown, text, value, unit, font):
    (number,) = digitry.read(typeset(shown, font, margin=14)).numbers
    assert (number.text, number.value, number.unit, number.sure) == (text, value, unit, True)
    assert "".join(character.text for character in number.characters) == text


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("code", ["K27", "58H21", "F3", "X-190"])
def test_a_code_is_no_number_unless_a_pattern_says_so(typeset, code, font):
    picture, digits = typeset(code, font), "".join(filter(str.isdecimal, code))
    assert digitry.read(picture).numbers == ()
    assert digitry.read(picture, minimum=0).numbers == ()
    assert digitry.read(picture, pattern="-?*").text.lstrip("-") == digits


@pytest.mark.parametrize("shown", ["318†", "27*", "64§", "64¶", "3.75↑", "52∞"])
def test_an_unknown_mark_makes_a_number_unsure(typeset, shown):
    assert not digitry.read(typeset(shown)).sure


@pytest.mark.parametrize("ends", [(0.5, 0.5), (0.75, 0.25), (0.4, 0.6)])
def test_a_number_that_is_struck_out_is_unsure(typeset, ends):
    picture = typeset("731.25", margin=16)
    ImageDraw.Draw(picture).line(
        (6, ends[0] * picture.height, picture.width - 6, ends[1] * picture.height), 0, 2
    )
    assert not digitry.read(picture).sure


@pytest.mark.parametrize("tone", [200, 225, 238])
def test_a_faint_last_digit_is_never_dropped_from_a_sure_number(tone):
    picture, type_ = Image.new("L", (180, 66), 255), face("DejaVuSans", 40)
    for text, ink in (("52963", tone), ("5296", 0)):
        ImageDraw.Draw(picture).text((24, 10), text, ink, type_)
    reading = digitry.read(picture)
    assert reading.text == "52963" or not reading.sure


@pytest.mark.parametrize(
    ("shown", "text"),
    [("1.6E3", "1.6E3"), ("8.2E-4", "8.2E-4"), ("-   38", "-38"), ("-  0.9", "-0.9"), ("707", "707")],
)
def test_a_display_is_read_as_it_is(displayed, shown, text):
    assert sure_text(displayed(shown, 0.1)) == sure_text(displayed(shown.replace("7", "ʔ"))) == text


@pytest.mark.parametrize("shown", ["E2", "E-05", "Err"])
def test_an_error_code_is_no_number(displayed, shown):
    assert digitry.read(displayed(shown, 0.1)).numbers == ()


def test_unlit_segments_are_no_number_and_lit_eights_are(displayed):
    assert digitry.read(displayed("     ", ghost=164)).numbers == ()
    assert sure_text(displayed("88888")) == "88888"


def test_stacked_digits_in_a_dark_window_of_a_bright_panel_are_each_read(displayed):
    panel = Image.new("L", (640, 720), 235)
    ImageDraw.Draw(panel).rectangle((190, 170, 460, 500), 75)
    for row, text in enumerate(("128", " 86", " 64")):
        panel.paste(displayed(text).point(lambda tone: 15 + (tone - 30) * 0.4), (205, 185 + 98 * row))
        ImageDraw.Draw(panel).text(
            (100, 220 + 98 * row), ("SYS", "DIA", "PUL")[row], 40, face("DejaVuSans", 28)
        )
    assert sure_text(panel) == "128\n86\n64"


@pytest.mark.parametrize(("wheels", "text"), [((0, 5, 7.7, 9, 3), "05793"), ((2, 1.7, 9, 9, 6), "21996")])
def test_a_wheel_that_turns_early_keeps_its_digit_beside_a_steady_nine(drums, wheels, text):
    assert sure_text(drums(wheels)) == text


@pytest.mark.parametrize("turn", [0, 0.3, 0.5, 0.7])
def test_a_counter_gives_its_position(drums, turn):
    (number,) = digitry.read(drums([0, 5, 3, 4 + turn])).numbers
    assert number.position == pytest.approx(534 + turn, abs=0.15)
    assert number.position_confidence > 0.7
    assert digitry.read(drums([0, 5, 3, 4 + turn]), decimals=1).numbers[0].position == pytest.approx(
        number.position / 10, abs=0.01
    )


def test_print_has_no_position(typeset):
    assert digitry.read(typeset("0534")).numbers[0].position is None


def test_outlined_figures_over_a_busy_picture_are_read():
    blotches = np.random.default_rng(0).integers(60, 230, (3, 7), np.uint8)
    picture = Image.fromarray(blotches).resize((190, 64), Image.BICUBIC).point(lambda tone: tone // 45 * 45)
    ImageDraw.Draw(picture).text(
        (14, 10), "86/120", 255, face("DejaVuSans-Bold", 38), stroke_width=3, stroke_fill=0
    )
    assert digitry.read(picture).text == "86/120"


def test_a_strip_gives_each_of_its_numbers(sheet):
    strip = sheet(
        [(text, 10 + 110 * place, 16, 20) for place, text in enumerate(("250", "118", "907", "364"))],
        (440, 32),
    )
    assert sure_text(strip) == "250 118 907 364"


@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSansMono"])
def test_a_screen_font_of_ten_pixels_is_read(font):
    screen, lines = Image.new("L", (260, 180), 255), ["4096.75", "-318", "12:45", "70.2"]
    for row, text in enumerate(lines):
        ImageDraw.Draw(screen).text((30, 30 + 24 * row), f"Value {text}", 0, face(font, 10))
    assert digitry.read(screen).text.split() == lines


def test_a_dense_page_with_thin_rules_and_raised_points_loses_no_number():
    values = [[f"{own:.3f}" for own in row] for row in np.random.default_rng(0).uniform(0, 10, (14, 9))]
    page = Image.new("L", (720, 420), 215)
    for (row, column), text in np.ndenumerate(np.array(values)):
        ImageDraw.Draw(page).text(
            (36 + 72 * column, 30 + 26 * row), text.replace(".", "·"), 25, face("STIXGeneral", 26)
        )
        ImageDraw.Draw(page).line((29 + 72 * column, 20, 29 + 72 * column, 400), 70)
    assert [line.split() for line in digitry.read(page).text.splitlines()] == values


def test_an_upright_price_is_not_turned_and_rotate_settles_which_way_is_up(sheet, typeset):
    page = Image.new("L", (500, 400), 255)
    page.paste(typeset("$19⁹⁹", size=60), (150, 150))
    assert sure_text(page) == "19.99"
    lying = sheet([("Platform 4728", 60, 80, 34), ("Ticket 9153", 60, 150, 34)]).rotate(180)
    assert digitry.read(lying).text == digitry.read(lying, rotate=180).text == "4728\n9153"
    assert "4728" not in digitry.read(lying, rotate=0).text
