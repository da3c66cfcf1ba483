"""Read numbers from pictures with small neural networks that teach themselves from fonts.

Each name of `__init__.pyi` is imported when it is first used, so that reading does not pay for training.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
