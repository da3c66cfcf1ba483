"""Arrays as pictures for the page."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image


def encode(grey: np.ndarray) -> bytes:
    content = io.BytesIO()
    Image.fromarray(grey).save(content, "PNG")
    return content.getvalue()


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def raster(shares: np.ndarray) -> dict[str, Any]:
    """Pictures of one size with values from 0 to 1, as bytes that the page paints in its own colours."""
    levels = np.rint(np.clip(shares, 0, 1) * 255).astype(np.uint8)
    height, width = levels.shape[-2:]
    return {"width": width, "height": height, "levels": base64.b64encode(levels.tobytes()).decode()}
