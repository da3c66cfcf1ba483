"""Files with pages."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, TiffImagePlugin

import digitry
from digitry.errors import DigitryError
from digitry.imaging import load
from digitry.imaging.load import count_pages, load_colours, load_image, load_pages
from digitry.imaging.pdf import Document
from digitry.imaging.tiff import Tiff


@pytest.fixture
def document(encoded):
    def make(format, tones=(40, 120, 200), **options):
        first, *rest = (Image.new("L", (60 + tone, 50), tone) for tone in tones)
        return encoded(first, format, save_all=True, append_images=rest, **options)

    return make


@pytest.mark.parametrize(("format", "options"), [("TIFF", {}), ("PDF", {}), ("PDF", {"resolution": 300})])
def test_each_scanned_page_keeps_its_own_pixels(document, format, options):
    pages = list(load_pages(document(format, **options)))
    assert [page.shape for page in pages] == [(50, 100), (50, 180), (50, 260)]
    assert [np.median(page) for page in pages] == pytest.approx([40, 120, 200], abs=1)


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_later_pages_are_never_dropped_in_silence(document, format):
    with pytest.raises(DigitryError, match=r"has 3 pages.*load_pages"):
        digitry.read(document(format))
    with pytest.raises(DigitryError, match="has no page 4"):
        load_image(document(format), page=4)
    assert load_image(document(format, tones=[40])).shape == (50, 100)


def test_a_drawn_pdf_is_read():
    figure, content = Figure((4, 3)), io.BytesIO()
    figure.text(0.2, 0.6, "Total 4728.50", size=14)
    figure.savefig(content, format="pdf")
    assert load_image(content).shape == (600, 800)
    assert digitry.read(content).text == "4728.50"


def test_a_thumbnail_is_no_page():
    content = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(content) as writer:
        for side, reduced in ((8, 1), (64, 0)):
            Image.new("L", (side, side)).save(writer, "TIFF", tiffinfo={254: reduced})
            writer.newFrame()
        tiff = content.getvalue()
    assert count_pages(tiff) is None
    assert load_image(tiff).shape == (64, 64)


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_a_page_past_the_limit_is_refused_and_the_others_are_not(document, format, monkeypatch):
    monkeypatch.setattr(load, "MAX_PIXELS", 10_000)
    assert load_image(document(format), page=2).shape == (50, 180)
    with pytest.raises(DigitryError, match="260×50, over the limit"):
        load_image(document(format), page=3)


def test_a_broken_pdf_is_named(document):
    with pytest.raises(DigitryError, match=r"^bill\.pdf: is a damaged PDF"):
        list(load_pages(document("PDF")[:200], "bill.pdf"))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_colours_stand_as_the_greys_do(encoded, orientation):
    picture, exif = (
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)),
        Image.Exif(),
    )
    exif[0x0112] = orientation
    content = encoded(picture, exif=exif)
    assert np.array_equal(load_colours(content).convert("L"), load_image(content))


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_a_book_is_parsed_once_and_again_when_it_changes(document, format, tmp_path, monkeypatch):
    parsed, kind = [], Tiff if format == "TIFF" else Document
    parse = kind.__init__
    monkeypatch.setattr(kind, "__init__", lambda *both: parsed.append(parse(*both)))
    path = tmp_path / "book"
    for tones in (range(10, 250, 10), (200, 40)):
        path.write_bytes(document(format, tones))
        assert [np.median(page) for page in load_pages(path)] == pytest.approx(tones, abs=1)
    assert len(parsed) == 2


def test_pages_that_are_held_are_not_changed_by_later_ones(encoded):
    first, *rest = (Image.new("L", (40, 30), tone) for tone in (40, 120, 200))
    tiff = encoded(first, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw")
    pages = [load_image(tiff, page=page) for page in (3, 1, 1, 2)]
    assert [page[0, 0] for page in pages] == [200, 40, 40, 120]


@pytest.mark.parametrize("format", ["TIFF", "PNG", "JPEG", "BMP"])
@pytest.mark.parametrize(
    ("dpi", "shape"), [((204, 98), (102, 60)), ((100, 200), (49, 120)), ((204, 196), (49, 60))]
)
def test_pixels_that_are_not_square_are_made_so(encoded, format, dpi, shape):
    content = encoded(Image.new("RGB", (60, 49), "grey"), format, dpi=dpi)
    assert load_image(content).shape == load_colours(content).size[::-1] == shape
