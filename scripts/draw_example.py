"""Draw examples/digit.jpg: a 5 in blue ink on ruled paper, with a shadow."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import splev, splprep

from digitry.synth.effects import clouds
from digitry.synth.ink.pen import Pen

STROKES = [
    [
        (226, 112),
        (219, 146),
        (209, 181),
        (214, 180),
        (243, 168),
        (272, 186),
        (268, 226),
        (232, 250),
        (194, 238),
    ],
    [(224, 116), (248, 113), (276, 106), (301, 95)],
]


def main() -> None:
    rng, shape = np.random.default_rng(5), (360, 480)
    y, x = np.indices(shape)
    ink = np.zeros(shape, np.float32)
    for stroke in STROKES:
        spline, _ = splprep(np.transpose(stroke), s=0)
        Pen(5.5, swell=0.2, fade=0.2).draw(
            ink, np.transpose(splev(np.linspace(0, 1, 6 * len(stroke)), spline)), rng
        )
    ruling = np.exp(-((((y + 0.03 * x) % 62 - 18) / 1.1) ** 2))
    light = 1 - 0.3 / (1 + np.exp((x - 0.6 * y + 10) / 14)) + 0.012 * clouds(shape, rng, 90)
    colours = np.array([246, 242, 230]) * light[..., None]
    colours *= 1 - ruling[..., None] * (0.3, 0.22, 0.1)
    colours *= 1 - cv2.GaussianBlur(ink, (0, 0), 0.7)[..., None] * (0.88, 0.8, 0.42)
    pixels = (colours + rng.normal(0, 2, (*shape, 1))).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(Path(__file__).parents[1] / "examples" / "digit.jpg", quality=85)


if __name__ == "__main__":
    main()
