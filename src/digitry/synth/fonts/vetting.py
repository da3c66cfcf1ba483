"""Deciding which fonts really hold an alphabet, and saying why the others do not."""

import hashlib
import json
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from platformdirs import user_cache_path

from digitry.errors import DigitryError
from digitry.files import write_file
from digitry.synth.fonts.faces import Font, FontSources, list_fonts, matplotlib_fonts
from digitry.synth.ink import strokes
from digitry.synth.ink.pen import Pen

DIGITS = "0123456789"
_RULES = 3  # raise it when a rule changes, so that cached verdicts lapse
_COMPARED = 24  # at most so many characters have their shapes compared,
_JURY = 80  # with those of at most so many fonts
_AGREEMENT = 0.6  # the share of a font's glyphs that must look like the characters they stand for


@dataclass(frozen=True)
class Verdict:
    """Whether a font serves an alphabet."""

    font: Font
    reason: str | None
    """Why it is rejected, or None."""

    @property
    def usable(self) -> bool:
        return self.reason is None


def check_alphabet(alphabet: str) -> str:
    """The alphabet's characters, each once, without the white space that may part them."""
    if not isinstance(alphabet, str):
        raise DigitryError(f"alphabet: must be text, such as {DIGITS!r}, not {alphabet!r}")
    characters = "".join(dict.fromkeys("".join(alphabet.split())))
    if not characters:
        raise DigitryError(f"alphabet: is empty; give its characters, such as {DIGITS!r}")
    return characters


def find_fonts(alphabet: str = DIGITS, sources: FontSources = None) -> list[Font]:
    """The fonts that serve `alphabet`. It is an error if they leave a character uncovered."""
    alphabet = check_alphabet(alphabet)
    verdicts = vet_fonts(alphabet, sources)
    fonts = [verdict.font for verdict in verdicts if verdict.usable]
    uncovered = [character for character in alphabet if not any(font.glyph(character) for font in fonts)]
    if uncovered:
        names = ", ".join(f"{character} (U+{ord(character):04X})" for character in uncovered[:20])
        more = f" and {len(uncovered) - 20} more" if len(uncovered) > 20 else ""
        why = f" ({verdicts[0].font.name}: {verdicts[0].reason})" if len(verdicts) == 1 and not fonts else ""
        raise DigitryError(
            f"no usable font has {names}{more}{why}. Install one that has, or name it with --fonts;"
            " `digitry fonts` says why each font was rejected"
        )
    return fonts


def vet_fonts(alphabet: str = DIGITS, sources: FontSources = None) -> list[Verdict]:
    """A verdict on every font in `sources`. They are cached until a font file changes.

    A font must hold the whole alphabet. If none does, as with two scripts together, a part is enough.
    """
    alphabet, fonts = check_alphabet(alphabet), list_fonts(sources)
    stamps = [(str(font.path), font.index, _stamp(font)) for font in fonts]
    key = hashlib.sha256(json.dumps([_RULES, alphabet, stamps]).encode()).hexdigest()[:32]
    file = user_cache_path("digitry") / "fonts" / f"{key}.json"
    with suppress(OSError, ValueError, TypeError):
        return [Verdict(*pair) for pair in zip(fonts, json.loads(file.read_bytes()), strict=True)]
    reasons = _reasons(fonts, alphabet, whole=True)
    if all(reasons):
        reasons = _reasons(fonts, alphabet, whole=False)
    with suppress(OSError, DigitryError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(file, json.dumps(reasons).encode())
    return [Verdict(*pair) for pair in zip(fonts, reasons, strict=True)]


def _stamp(font: Font) -> tuple[int, int] | None:
    with suppress(OSError):
        status = font.path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _reasons(fonts: list[Font], alphabet: str, whole: bool) -> list[str | None]:
    reasons = {font: _fault(font, alphabet, whole) for font in fonts}
    sound = [font for font in fonts if reasons[font] is None]
    letters = [character for character in alphabet if character.isalnum()]
    compared = "".join(letters[:: len(letters) // (_COMPARED + 1) + 1])
    if len(compared) > 1 and sound:
        for font, unlike in zip(sound, _unlike(sound, compared), strict=True):
            if len(unlike) > (1 - _AGREEMENT) * (len(compared) - len(font.missing(compared))):
                reasons[font] = f"draws other shapes for {_some(unlike)}"
    return list(reasons.values())


def _fault(font: Font, alphabet: str, whole: bool) -> str | None:
    """What is wrong with a font that shows without comparing it with others."""
    try:
        missing = font.missing(alphabet)
        if missing == alphabet or (missing and whole):
            return f"has no {_some(missing)}"
        glyphs = {character: font.glyph(character) for character in alphabet if character not in missing}
    except DigitryError as error:
        return str(error).removeprefix(f"{font.path}: ")
    if empty := "".join(character for character, glyph in glyphs.items() if glyph is None):
        return f"draws nothing for {_some(empty)}"
    shapes = {glyph.ink.tobytes() for glyph in glyphs.values() if glyph}
    if len(glyphs) > 1 and len(shapes) <= len(glyphs) / 2:
        return "draws the same shape for different characters"
    if _is_western(font, "".join(glyphs)):
        return "draws the digits 0 to 9 in place of the script's own"
    if "LastResort" in font.name:  # it has a box for each script, which alphabets of two scripts cannot show
        return "draws placeholders"
    return None


def _is_western(font: Font, characters: str) -> bool:
    """Whether another script's digits look like 0 to 9. Such fonts are many, and vouch for each other."""
    foreign = [
        each for each in characters if each.isdecimal() and not unicodedata.normalize("NFKC", each).isascii()
    ]
    if len(foreign) < 5:
        return False
    likeness = (_trusted_shapes(DIGITS) @ np.array(_font_shapes(font, "".join(foreign))).T).max(axis=0)
    return bool(np.mean(likeness.argmax(axis=0) == list(map(int, foreign))) >= 0.7)


def _unlike(fonts: list[Font], characters: str) -> list[str]:
    """For each font, the characters whose glyphs look more like another character in the other fonts.

    The nearest few glyphs decide, not the mean shape, which would also throw out slanted handwriting.
    """
    shapes = np.array([_font_shapes(font, characters) for font in fonts])
    seats = np.unique(np.linspace(0, len(fonts) - 1, _JURY).astype(int))
    trusted = _trusted_shapes(characters)
    jury = np.concatenate([shapes[seats], trusted])
    unlike = []
    for number, own in enumerate(shapes):
        others = jury[np.r_[seats != number, np.ones(len(trusted), bool)]]
        judged = own.any(axis=1) & (others.any(axis=2).sum(axis=0) >= 3)
        likeness = np.sort(others @ own.T, axis=0)[-max(3, len(others) // 12) :].sum(axis=0)
        wrong = judged & (likeness.argmax(axis=0) != np.arange(len(characters)))
        unlike.append("".join(character for character, bad in zip(characters, wrong, strict=True) if bad))
    return unlike


@lru_cache(maxsize=4)
def _trusted_shapes(characters: str) -> np.ndarray:
    """Shapes known to be right, so that even a single font can be judged: DejaVu's and the stroke font's."""
    faces = ("Sans", "Sans-Bold", "Sans-Oblique", "Serif", "SansMono")
    shapes = [_font_shapes(Font(matplotlib_fonts() / f"DejaVu{face}.ttf"), characters) for face in faces]
    if set(characters) <= set(strokes.CHARACTERS):
        rng = np.random.default_rng(0)
        for form in range(12):
            canvases = np.zeros((len(characters), 64, 80), np.float32)
            for canvas, character in zip(canvases, characters, strict=True):
                Pen(5).draw(canvas, strokes.write(character, rng, form, care=1) * 44 + 10, rng)
            shapes.append([_shape((canvas * 255).astype(np.uint8)) for canvas in canvases])
    return np.array(shapes)


def _font_shapes(font: Font, characters: str) -> list[np.ndarray]:
    glyphs = [font.glyph(character) for character in characters]
    return [_shape(glyph.ink) if glyph else np.zeros(256, np.float32) for glyph in glyphs]


def _shape(ink: np.ndarray) -> np.ndarray:
    """An upright, blurred thumbnail as a unit vector, so that the product of two is their correlation."""
    moments, rows = cv2.moments(ink), len(ink)
    slant = np.clip(moments["mu11"] / (moments["mu02"] + 1), -1, 1)
    ink = cv2.warpAffine(ink, np.array([[1, -slant, rows], [0, 1, 0]]), (ink.shape[1] + 2 * rows, rows))
    x, y, width, height = cv2.boundingRect(ink)
    side = max(0, height // 3 - width) // 2  # keeps a plain 1 from becoming a block
    box = np.pad(ink[y : y + height, x : x + width].astype(np.float32), ((1, 1), (side + 1, side + 1)))
    shape = cv2.GaussianBlur(cv2.resize(box, (16, 16), interpolation=cv2.INTER_AREA), (0, 0), 1).ravel()
    shape = shape - shape.mean()
    return shape / (np.linalg.norm(shape) + 1e-6)


def _some(characters: str) -> str:
    return " ".join(characters[:10]) + (" …" if len(characters) > 10 else "")
