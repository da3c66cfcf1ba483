"""A Hopfield memory of ten printed digits restores a noisy one, and completes half of another."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.nets import HopfieldMemory
from digitry.plots import plot_recall, save_figure


def printed(digit):
    picture = Image.new("L", (20, 24))
    ImageDraw.Draw(picture).text((10, 12), digit, 255, ImageFont.load_default(26), "mm", stroke_width=0.7)
    return np.asarray(picture) > 127


digits = np.array([printed(digit) for digit in "0123456789"])
noisy = digits ^ (np.random.default_rng(0).random(digits.shape) < 0.2)
for rule in "hebb", "storkey", "projection", "modern":
    restored = HopfieldMemory(rule, random_state=0).fit(digits).transform(noisy)
    print(f"{rule}: {(restored == digits).all(axis=(1, 2)).sum()} of 10 restored")

memory = HopfieldMemory(random_state=0).fit(digits)
save_figure(plot_recall(memory.recall(noisy[3], every=30), most=6), "recall.png")
top = np.indices(digits[5].shape)[0] < 12
save_figure(plot_recall(memory.recall(digits[5] * top, known=top, every=15), most=6), "completion.png")
