"""`coefs_` and `intercepts_`, which scikit-learn's users treat as plain lists."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from digitry.errors import DigitryError


class LayerList(list):
    """An array for each layer. Assigning to an item changes the model, through `assign`."""

    def __init__(self, arrays: Iterable[Any], assign: Callable[[list[Any]], list[Any]]) -> None:
        super().__init__(arrays)
        self._assign = assign

    def __setitem__(self, place: Any, value: Any) -> None:
        wanted = list(self)
        wanted[place] = value
        # None stands for a layer that is left alone, since this list may be older than that layer's array.
        changes = [None if new is old else new for new, old in zip(wanted, self, strict=False)]
        super().__setitem__(slice(None), self._assign(changes if len(wanted) == len(self) else wanted))

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise DigitryError("a fitted network's layers cannot be added, removed or moved; copy the list first")

    append = extend = insert = pop = remove = clear = reverse = sort = _refuse
    __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain list, with no tie to the model."""
        return list, (list(self),)
