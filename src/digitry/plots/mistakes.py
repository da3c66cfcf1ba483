"""A sheet of misread pictures."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from digitry.plots.figures import literal

SHEET_WIDTH = 12.0
LONGEST_SIDE = 400


def plot_mistakes(
    tiles: Sequence[tuple[np.ndarray, str, str, float, str]], total: int | None = None
) -> Figure:
    """Draw `(grey picture, label, text read, confidence, name)` for each mistake, of `total` in all."""
    shape = float(np.median([tile[0].shape[1] / tile[0].shape[0] for tile in tiles])) if tiles else 1
    columns = 8 if shape < 1.5 else 5
    rows = max(1, math.ceil(len(tiles) / columns))
    height = SHEET_WIDTH / columns / min(max(shape, 1.25), 4) + 0.55
    figure = Figure(figsize=(SHEET_WIDTH, rows * height + 0.6))
    grid = figure.add_gridspec(
        rows, columns, left=0.02, right=0.98, wspace=0.12, hspace=0.55 / (height - 0.55),
        top=1 - 0.85 / figure.get_figheight(), bottom=0.3 / figure.get_figheight(),
    )  # fmt: skip
    style = literal("".join(label + text + name for _, label, text, _, name in tiles))
    for place, (picture, label, text, confidence, name) in enumerate(tiles):
        axes = figure.add_subplot(grid[place], xticks=[], yticks=[])
        if max(picture.shape) > LONGEST_SIDE:
            picture = np.asarray(ImageOps.contain(Image.fromarray(picture), (LONGEST_SIDE, LONGEST_SIDE)))
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
        axes.set_title(f"{label or '∅'} → {text or '∅'}  ({confidence:.2f})", size=10, pad=3, **style)
        room = 170 // columns
        axes.set_xlabel(name if len(name) <= room else "…" + name[-room:], size=7, labelpad=2, **style)
    total = len(tiles) if total is None else total
    title = (
        f"The {len(tiles)} surest of {total:,} mistakes" if total > len(tiles) else f"All mistakes ({total})"
    )
    figure.suptitle(
        f"{title}: label → reading (confidence)" if tiles else "No mistakes",
        y=1 - 0.15 / figure.get_figheight(),
    )
    return figure
