"""The gradient before max-pooling as sparse lists: it is zero but for the pixels that won."""

import numpy as np

from digitry.engine.backend.kernels import Floats, Ints, Longs, kernel
from digitry.engine.backend.simd import LANES, bits, load, lowest_bit, shifted
from digitry.engine.backend.sparse import Listed
from digitry.engine.backend.views import Viewed


@kernel
def list_by_channel(
    windows_at: Viewed, dy_at: Viewed, winners: Floats, marks: Longs, patch_rows: Ints, lists_at: Listed
) -> None:
    """For each channel, its non-zero δ with the patch that won each, in a band of up to 64 windows."""
    windows, dy, lists = windows_at[0], dy_at[0], lists_at[0]
    for c in range(dy.width):
        left, end = marks[c], c * lists.capacity
        while left:
            window = lowest_bit(left)
            at = window * dy.width + c
            pixel = windows.rows[window] + windows.columns[np.int32(winners[at])]
            lists.values[end], lists.offsets[end] = dy.data[at], patch_rows[pixel]
            left, end = left & (left - 1), end + 1
        lists.counts[c] = end - c * lists.capacity


@kernel
def list_by_pixel(
    windows_at: Viewed, dy_at: Viewed, winners: Floats, pixels: int, kernel_size: int, lists_at: Listed
) -> None:
    """For each pixel, the non-zero δ of the channels that it won, with their kernels."""
    windows, dy, lists = windows_at[0], dy_at[0], lists_at[0]
    for pixel in range(pixels):
        lists.counts[pixel] = 0
    for window in range(dy.height):
        deltas, won = shifted(dy.data, window * dy.width), shifted(winners, window * dy.width)
        for place in range(windows.width):
            pixel = windows.rows[window] + windows.columns[place]
            end = pixel * lists.capacity
            for first in range(0, dy.width, 64):
                left, count = 0, min(dy.width - first, 64)
                for c in range(0, count, LANES):
                    left |= (bits(load(won, first + c) == place) & ~bits(load(deltas, first + c) == 0)) << c
                left &= (1 << count) - 1 if count < 64 else -1
                while left:
                    c = first + lowest_bit(left)
                    lists.values[end], lists.offsets[end] = deltas[c], c * kernel_size
                    left, end = left & (left - 1), end + 1
            lists.counts[pixel] = end - pixel * lists.capacity
