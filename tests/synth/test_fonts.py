import shutil

import pytest
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.subset import Subsetter
from fontTools.ttLib import TTCollection, TTFont

from digitry.errors import DigitryError
from digitry.synth.fonts import vetting
from digitry.synth.fonts.faces import HEIGHT, Font, list_fonts, matplotlib_fonts
from digitry.synth.fonts.vetting import DIGITS, check_alphabet, find_fonts, vet_fonts

SANS = matplotlib_fonts() / "DejaVuSans.ttf"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(vetting, "user_cache_path", lambda name: tmp_path / "cache")


def cut(text, source=SANS):
    font, subsetter = TTFont(source), Subsetter()
    subsetter.populate(text=text)
    subsetter.subset(font)
    return font


def reasons(alphabet, sources):
    return {verdict.font.name: verdict.reason for verdict in vet_fonts(alphabet, sources)}


def test_a_glyph_stands_on_the_baseline_at_the_agreed_height():
    eight, point = Font(SANS).glyph("8"), Font(SANS).glyph(".")
    assert abs(len(eight.ink) - HEIGHT) <= 2
    assert abs(eight.top) <= 1
    assert abs(point.top + len(point.ink) - HEIGHT) <= 1
    assert eight.advance == pytest.approx(2 * point.advance, abs=1.5)  # 1303 and 651 units in the font


def test_a_missing_or_empty_glyph_is_none_and_not_a_box():
    assert Font(SANS).glyph("೧") is None
    assert Font(SANS).glyph(" ") is None


def test_symbol_fonts_are_rejected_and_text_fonts_kept():
    found = reasons(DIGITS, matplotlib_fonts())
    assert "other shapes" in found["cmex10.ttf"]
    assert "other shapes" in found["cmsy10.ttf"]
    assert "has no 0 1 2" in found["STIXSizOneSymReg.ttf"]
    assert all(reason for name, reason in found.items() if "LastResort" in name)
    assert not any(found[name] for name in ("DejaVuSerif-BoldItalic.ttf", "cmr10.ttf", "cmmi10.ttf"))


def test_a_false_font_is_rejected_even_alone():
    with pytest.raises(DigitryError, match=r"cmex10\.ttf: draws other shapes"):
        find_fonts(DIGITS, matplotlib_fonts() / "cmex10.ttf")


def test_each_fault_is_named(tmp_path):
    cut(DIGITS).save(tmp_path / "good.ttf")
    cut("01234568").save(tmp_path / "short.ttf")
    hollow = cut(DIGITS)
    hollow["glyf"]["three"] = TTGlyphPen(None).glyph()
    hollow.save(tmp_path / "hollow.ttf")
    shuffled = cut(DIGITS)
    for table in shuffled["cmap"].tables:
        names = list(table.cmap.values())
        table.cmap = dict(zip(table.cmap, names[1:] + names[:1], strict=True))
    shuffled.save(tmp_path / "shuffled.ttf")
    (tmp_path / "cut.ttf").write_bytes(SANS.read_bytes()[:3000])
    (tmp_path / "text.ttc").write_text("not a font")
    found = reasons(DIGITS, tmp_path)
    assert found["good.ttf"] is None
    assert found["short.ttf"] == "has no 7 9"
    assert found["hollow.ttf"] == "draws nothing for 3"
    assert "other shapes" in found["shuffled.ttf"]
    assert "cannot be read" in found["cut.ttf"]
    assert "cannot be read" in found["text.ttc"]


def test_collections_and_web_fonts_are_opened(tmp_path):
    collection = TTCollection()
    collection.fonts = [cut(DIGITS), cut(DIGITS, matplotlib_fonts() / "DejaVuSerif.ttf")]
    collection.save(tmp_path / "two.ttc")
    web = cut(DIGITS)
    web.flavor = "woff"
    web.save(tmp_path / "web.WOFF")
    fonts = find_fonts(DIGITS, tmp_path)
    assert [font.name for font in fonts] == ["two.ttc", "two.ttc#1", "web.WOFF"]
    assert fonts[0].glyph("1").ink.tobytes() != fonts[1].glyph("1").ink.tobytes()


def test_an_uncovered_alphabet_names_just_the_characters_that_are_lacking():
    with pytest.raises(DigitryError, match=r"no usable font has ೧ \(U\+0CE7\)\. Install"):
        find_fonts("01೧", matplotlib_fonts())


def test_fonts_share_an_alphabet_that_none_holds_whole(tmp_path):
    cut("01").save(tmp_path / "digits.ttf")
    cut("αβ").save(tmp_path / "greek.ttf")
    assert len(find_fonts("01αβ", tmp_path)) == 2


def test_verdicts_are_cached_until_the_fonts_change(tmp_path, monkeypatch):
    folder = tmp_path / "fonts"
    folder.mkdir()
    shutil.copy(SANS, folder)
    first = vet_fonts(DIGITS, folder)
    with monkeypatch.context() as patch:
        patch.delattr(vetting, "_reasons")
        assert vet_fonts(DIGITS, folder) == first
    shutil.copy(matplotlib_fonts() / "cmex10.ttf", folder)
    assert [verdict.usable for verdict in vet_fonts(DIGITS, folder)] == [True, False]


def test_a_machine_with_no_fonts_still_has_some(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    assert Font(SANS.resolve()) in list_fonts()


def test_bad_sources_and_alphabets_are_explained(tmp_path):
    with pytest.raises(DigitryError, match="no such font file"):
        list_fonts(tmp_path / "absent")
    with pytest.raises(DigitryError, match="holds no font files"):
        list_fonts(tmp_path)
    with pytest.raises(DigitryError, match="is empty"):
        check_alphabet(" ")
    assert check_alphabet("0 1 1 2") == "012"
