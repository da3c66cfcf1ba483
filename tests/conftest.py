"""Fixtures for all the tests. None of them needs a font on the machine."""

import io
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageDraw, ImageFont

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--in-full", action="store_true", help="do not shorten the trainings of the docs")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of measuring sets beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the measuring sets are not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def printed():
    """Draws text black on white in Pillow's own font, which no shipped model was trained on."""

    def draw(text, height=64):
        picture = Image.new("L", (height * (len(text) + 1) // 2, height), 255)
        font = ImageFont.load_default(height * 0.8)
        ImageDraw.Draw(picture).text((picture.width / 2, height / 2), text, 0, font, anchor="mm")
        return picture

    return draw


@pytest.fixture(scope="session")
def encoded():
    """Gives the bytes of a picture in a file format."""

    def encode(picture, format="PNG", **options):
        buffer = io.BytesIO()
        picture.save(buffer, format, **options)
        return buffer.getvalue()

    return encode


@pytest.fixture(scope="session")
def matcher(printed):
    """A classifier that needs no training: it scores a glyph by its distance from each printed digit."""
    from digitry.engine import Dense, Flatten, Network
    from digitry.imaging.normalise import normalise_glyph
    from digitry.reading.classifier import Classifier

    templates = np.array([normalise_glyph(np.asarray(printed(digit))).ravel() for digit in "0123456789"])
    network = Network([Flatten(), Dense(10)], (32, 32, 1), rng=np.random.default_rng(0))
    for tensor in network.tensors().values():
        tensor[...] = templates.T if tensor.ndim == 2 else -(templates**2).sum(axis=1) / 2
    return Classifier(network, "0123456789", temperature=2)


@pytest.fixture(scope="session")
def matcher_file(matcher, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "matcher.safetensors"
    matcher.save(path)
    return path


@pytest.fixture
def class_folders(printed, tmp_path):
    """A data set of the ten printed digits, one folder each."""
    for digit in "0123456789":
        (tmp_path / "digits" / digit).mkdir(parents=True)
        printed(digit).save(tmp_path / "digits" / digit / "a.png")
    return tmp_path / "digits"


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in the test's own folder: `cli("classify", "7.png")`."""
    from digitry.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def sheet():
    """Draws a page from (text, x, y, size), with the middle of each text's left end at x and y."""

    def draw(items, size=(640, 480)):
        page = Image.new("L", size, 240)
        for text, x, y, height in items:
            ImageDraw.Draw(page).text((x, y), text, 20, ImageFont.load_default(height), anchor="lm")
        return page

    return draw


@pytest.fixture(scope="session")
def tabulate(sheet):
    """Draws rows of texts as a table with cells of 110 by 48 pixels, whose top left corner is at (50, 70)."""

    def draw(rows, level=True, upright=True, tone=60):
        xs, ys = range(50, 51 + 110 * len(rows[0]), 110), range(70, 71 + 48 * len(rows), 48)
        cells = [(text, x + 14, y + 24, 26) for y, row in zip(ys, rows) for x, text in zip(xs, row)]  # noqa: B905
        page = sheet([("Daily readings", 50, 35, 22), *cells], (xs[-1] + 50, ys[-1] + 50))
        for line in [(xs[0], y, xs[-1], y) for y in ys] * level + [
            (x, ys[0], x, ys[-1]) for x in xs
        ] * upright:
            ImageDraw.Draw(page).line(line, tone, 2)
        return page

    return draw


@pytest.fixture(scope="session")
def pdf_of():
    """Gives a PDF with text of its own. A page is a list of tables (lists of rows) and sentences.

    Columns are 90 points wide and rows 18 tall. A cell of None belongs to the one on its left.
    """
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    def draw(blocks, ruled, style):
        figure, y = Figure((595 / 72, 600 / 72), dpi=72), 560
        points = matplotlib.transforms.Affine2D().scale(1 / 72) + figure.dpi_scale_trans
        for block in blocks:
            for row in [[block]] if isinstance(block, str) else block:
                for column, text in enumerate(row):
                    if text is None:
                        continue
                    span = 1 + next(
                        (n for n, own in enumerate(row[column + 1 :]) if own is not None),
                        len(row) - column - 1,
                    )
                    x, (at, side) = (
                        50 + 90 * column,
                        (45 * span, "center") if span > 1 else (84, "right") if column else (6, "left"),
                    )
                    figure.text(
                        x + at, y - 13, text, ha=side, size=9, transform=points, parse_math=False, **style
                    )
                    if ruled and not isinstance(block, str):
                        figure.add_artist(
                            Rectangle((x, y - 18), 90 * span, 18, fill=False, lw=0.6, transform=points)
                        )
                y -= 18
            y -= 24
        return figure

    def make(*pages, ruled=True, fonts=42, **style):
        content = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": fonts}), PdfPages(content) as book:
            for blocks in pages:
                book.savefig(draw(blocks, ruled, style))
        return content.getvalue()

    return make
