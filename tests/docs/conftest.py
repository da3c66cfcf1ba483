"""Where the docs' snippets run: a folder with the files that they name, and short trainings."""

import functools
import shutil
import unicodedata
from pathlib import Path

import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from digitry.store.model_file import model_path
from digitry.synth.fonts import vetting
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.teaching import glyph_lessons, reader

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MOST_SAMPLES, MOST_LINES = 200, 40


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which has the examples as a clone does."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def stand_ins(printed):
    """For each file that the docs suppose a user to have, a function that makes one."""

    def class_folders(alphabet):
        def make(path):
            for digit, label in enumerate(alphabet):
                (path / label).mkdir(parents=True)
                printed(str(digit)).save(path / label / "a.png")

        return make

    def labelled_lines(path):
        path.mkdir()
        texts = [f"{number * 317:05}" for number in range(10)]
        for text in texts:
            printed(text).save(path / f"{text}.png")
        (path / "labels.csv").write_text("".join(f"{text}.png,{text}\n" for text in texts))

    def scans(path):
        path.mkdir()
        shutil.copy(EXAMPLES / "logbook.jpg", path)

    def pdf(path):
        with Image.open(EXAMPLES / "number.jpg") as page:
            page.save(path, save_all=True, append_images=[page])

    def copy_of(source):
        return functools.partial(shutil.copy, source)

    return {
        **dict.fromkeys(["my-digits", "digit-mnist"], class_folders("0123456789")),
        **dict.fromkeys(["my-samples", "my-tests"], class_folders("٠١٢٣٤٥٦٧٨٩")),
        "my-tamil": class_folders("௦௧௨௩௪௫௬௭௮௯"),
        **dict.fromkeys(["my-meter", "test-pictures"], labelled_lines),
        "scans": scans,
        "scans.pdf": pdf,
        "photo.jpg": copy_of(EXAMPLES / "meter.jpg"),
        "mine.safetensors": copy_of(model_path("digits")),
        "tuned.safetensors": copy_of(model_path("numbers")),
    }


@pytest.fixture(scope="session")
def every_script(tmp_path_factory):
    """A font with the digits of every script, drawn as letters. It stands for the user's own fonts."""
    font = TTFont(matplotlib_fonts() / "DejaVuSans.ttf")
    digits = [chr(code) for code in range(0x10000) if chr(code).isdecimal()]
    letters = {ord(digit): "ACEFHKMNRX"[unicodedata.decimal(digit)] for digit in digits}
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap = letters | table.cmap
    font.save(path := tmp_path_factory.mktemp("fonts") / "every-script.ttf")
    return path


@pytest.fixture(autouse=True)
def fonts(every_script, monkeypatch):
    """The same on every machine: that one, and Matplotlib's."""
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda *_, **__: [str(every_script)])
    monkeypatch.setattr(vetting, "user_cache_path", lambda name: every_script.parent)


@pytest.fixture
def shortened(request, monkeypatch):
    """Whether trainings from fonts are cut to one epoch of a few samples, as they are without `--in-full`."""
    if request.config.getoption("--in-full"):
        return False
    begin = glyph_lessons.Lessons.__init__

    def few_samples(self, *arguments, samples=glyph_lessons.SAMPLES, **options):
        begin(self, *arguments, samples=min(samples, MOST_SAMPLES), **options)

    def few_lines(train):
        return functools.wraps(train)(lambda **options: train(**options | {"samples": MOST_LINES}))

    monkeypatch.setattr(glyph_lessons.Lessons, "__init__", few_samples)
    monkeypatch.setattr(glyph_lessons.Lessons, "epochs", 1)
    for name in "train_numbers", "train_words":
        monkeypatch.setattr(reader, name, few_lines(getattr(reader, name)))
    return True
