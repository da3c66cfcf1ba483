"""Pictures in colour, which needles are read by."""

import numpy as np

from digitry.imaging.load import Picture, load_colours


def load_rgb(source: Picture, name: str | None = None, page: int | None = None) -> np.ndarray:
    """What `load_image` takes, as an upright array of shape (height, width, 3). It may be `source` itself."""
    if (
        isinstance(source, np.ndarray)
        and source.dtype == np.uint8
        and source.shape[2:] == (3,)
        and source.size
    ):
        return np.ascontiguousarray(source)
    return np.asarray(load_colours(source, name, page))
