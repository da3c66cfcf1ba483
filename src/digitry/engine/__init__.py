"""Arrays in, arrays out: layers, losses, optimisers and the training loop, on explicit SIMD and threads.

Each name of `__init__.pyi` is imported when it is first used, so that predicting does not pay for training.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
