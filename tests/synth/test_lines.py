import itertools

import numpy as np
import pytest

from digitry.imaging.lines import HEIGHT, LETTERS, MARKS, PUNCTUATION, UNREAD
from digitry.synth import effects
from digitry.synth.camera import Kind, photograph
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.ink.drawing import BASELINE, TOP, read_as_written
from digitry.synth.ink.drums import wheel_positions
from digitry.synth.ink.printing import set_type
from digitry.synth.ink.segments import DOTS, segment_stamps
from digitry.synth.lines import WIDEST, Faces, NumberLines, WordLines
from digitry.synth.prose import Prose
from digitry.synth.texts import Texts

EFFECTS = """
    fade crumble drop_columns emboss glow ruling guilloche borders specks scratches mottle paper light
    shadow glare bezel blur shake sharpen low_resolution noise jpeg harden invert
"""


@pytest.fixture(scope="module")
def maker():
    return NumberLines("0123456789+-.,:/", Faces(find_fonts(sources=matplotlib_fonts())[:4]))


def take(maker, seed, count):
    return list(itertools.islice(maker.lines(np.random.default_rng(seed)), count))


@pytest.mark.parametrize("name", EFFECTS.split())
def test_an_effect_changes_a_picture_of_any_size_but_not_its_shape(name):
    rng, changed = np.random.default_rng(0), False
    for shape in ((5, 5), (32, 32), (32, 190), (600, 450)):
        picture = rng.random(shape, np.float32) * 0.7
        result = getattr(effects, name)(picture.copy(), rng)
        assert (result.shape, result.dtype) == (shape, np.float32)
        assert np.isfinite(result).all()
        changed |= not np.array_equal(result, picture)
    assert changed


def test_the_same_seed_gives_the_same_lines(maker):
    first, again, other = (take(maker, seed, 60) for seed in (1, 1, 2))
    assert all(
        np.array_equal(a.view, b.view) and a.marks == b.marks for a, b in zip(first, again, strict=True)
    )
    assert [line.text for line in first] != [line.text for line in other]


def test_lines_cover_the_alphabet_and_keep_their_marks_in_view(maker):
    lines = take(maker, 0, 3000)
    drawn = set("".join(line.text for line in lines))
    assert set("0123456789+-.,:/ ()<%$E²" + LETTERS) <= drawn <= set("0123456789+-.,:/ " + MARKS)
    assert any(mark.spoilt for line in lines for mark in line.marks)
    assert any(not line.text for line in lines)
    assert any(abs(mark.roll) > 0.4 for line in lines for mark in line.marks)
    for line in lines:
        assert line.view.dtype == np.uint8
        assert line.view.shape[0] == HEIGHT
        assert line.view.shape[1] <= WIDEST
        assert all(-4 < (mark.left + mark.right) / 2 < line.view.shape[1] + 4 for mark in line.marks)


@pytest.mark.parametrize("kind", ["handwriting", "print", "display"])
def test_digits_stand_where_their_marks_say(maker, kind):
    rng = np.random.default_rng(0)
    drawings = [maker.draw(kind, rng) for _ in range(60)]
    inked = [
        drawing.ink[TOP:BASELINE, int(mark.left) : int(mark.right) + 2].max() > 0.1
        for drawing in drawings
        for mark in drawing.marks
        if mark.character.isdigit()
    ]
    assert np.mean(inked) > 0.99


def test_a_view_knows_the_band_of_its_digits():
    rng, errors = np.random.default_rng(0), []
    for _ in range(60):
        drawing = set_type(read_as_written("888"), segment_stamps("8", rng))
        line = photograph(drawing, Kind(1, (), height=(14, 22), softest=0, faintest=1, inverted=0), rng)
        mark = line.marks[len(line.marks) // 2]
        rows = line.view[:, int(mark.left) : int(mark.right) + 1].min(axis=1).astype(float)
        dark = np.flatnonzero(rows < (rows.max() + rows.min()) / 2)
        errors.append(
            [(dark[0] + dark[-1] + 1) / 2 - np.mean(line.band[:2]), np.ptp(dark) + 1 - np.mean(line.band[2:])]
        )
    assert (np.median(np.abs(errors), axis=0) < 1).all()


def test_a_wheel_turns_only_while_its_neighbour_passes_from_nine_to_zero():
    assert wheel_positions(1298.5, 4) == [1, 2, 9, 8.5]
    assert wheel_positions(1299.25, 4) == [1, 2.25, 9.25, 9.25]
    assert wheel_positions(1300, 4) == [1, 3, 0, 0]


def test_a_segment_one_stands_at_the_right_of_its_cell():
    one, eight = segment_stamps("18", np.random.default_rng(3)).values()
    half = one.ink.shape[1] // 2
    assert one.advance == eight.advance
    assert one.ink[:, :half].max() < 0.4 < min(one.ink[:, half:].max(), eight.ink[:, :half].max())


def test_every_dot_character_has_seven_rows():
    assert {len(form) for forms in DOTS.values() for form in forms.split()} == {7}


def test_words_never_hold_a_character_of_the_alphabet():
    rng, texts = np.random.default_rng(0), Texts("0123456789ABCDEF")
    tokens = [token for _ in range(2000) for token in texts.tokens(texts.in_company(rng))]
    passed = {token.character.upper() for token in tokens if token.label == LETTERS}
    assert "K" in passed
    assert not passed & set("0123456789ABCDEF")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("No.12 kg", "___12 __"),
        ("RM-5", "__-5"),
        ("6.1E+4", "6.1E+4"),
        ("E4", "_4"),
        ("12¾", "12³/4"),
        ("5m³", "5__"),
        ("·18", ".18"),
    ],
)
def test_a_number_reader_learns_marks_and_passes_over_letters(text, labels):
    assert "".join(token.label for token in Texts("0123456789").tokens(text)) == labels.replace("_", LETTERS)


def test_a_counter_is_never_hidden_by_its_housing(maker):
    rng = np.random.default_rng(0)
    assert all(np.ptp(maker.draw("counter", rng).ink[TOP:BASELINE], axis=0).max() > 0.1 for _ in range(300))


def test_lines_of_words_use_the_list_and_leave_other_writing_unread():
    faces = Faces(find_fonts(sources=matplotlib_fonts() / "DejaVuSans.ttf"))
    texts = [line.text for line in take(WordLines(Prose("мирМИР", [["мир", "world"]]), faces), 0, 300)]
    assert set("".join(texts)) <= set("мирМИР0123456789 " + PUNCTUATION)
    assert UNREAD * 4 in texts, "each unread letter has a mark"
    assert any("мир" in text for text in texts)


@pytest.mark.parametrize("kinds", [NumberLines.KINDS, WordLines.KINDS])
def test_the_shares_of_the_kinds_make_a_whole(kinds):
    assert sum(kind.share for kind in kinds.values()) == pytest.approx(1, abs=0.001)
