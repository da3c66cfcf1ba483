"""Pictures of networks and of their results. A plot is a Matplotlib figure, and opens no window.

Each name of `__init__.pyi` is imported when it is first used, so that `annotate` needs no Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
