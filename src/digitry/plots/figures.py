"""What the plots share: axes to draw on, fonts for any script, and saving."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from digitry.errors import DigitryError
from digitry.files import write_file

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")


def figure_and_axes(axes: Axes | None, size: tuple[float, float] = (5.5, 4.5)) -> tuple[Figure, Axes]:
    """The caller's axes and their figure, or new ones. Without pyplot, no window opens."""
    if axes is None:
        axes = Figure(figsize=size, layout="constrained").subplots()
    return cast(Figure, axes.figure.figure), axes


def literal(text: str) -> dict[str, Any]:
    """Text properties that show the characters of `text` as they are, in any script that has a font."""
    families = ["DejaVu Sans"]
    missing = {ord(char) for char in text if not char.isascii()}
    fonts = (font for font in font_manager.fontManager.ttflist if "LastResort" not in font.fname)
    for font in sorted(fonts, key=lambda font: (font.name not in families, font.name)):
        if not missing:
            break
        with suppress(OSError, RuntimeError):
            if covered := set(filter(font_manager.get_font(font.fname).get_char_index, missing)):
                families.append(font.name)
                missing -= covered
    return {"fontfamily": families, "parse_math": False}


def plot_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise DigitryError(f"{path}: a plot's name must end in .{', .'.join(FORMATS)}")
    return suffix


def save_figure(figure: Figure, path: str | os.PathLike[str], dpi: int = 120) -> None:
    """Write a figure in the format that its file name ends in."""
    buffer = io.BytesIO()
    with rc_context({"savefig.facecolor": "white"}):
        figure.savefig(buffer, format=plot_format(path), dpi=dpi)
    write_file(path, buffer.getvalue())
