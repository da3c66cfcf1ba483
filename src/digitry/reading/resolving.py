"""From a `model=` argument to the model. It imports no kind of model, so that each of them can use it."""

import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar

from digitry.errors import DigitryError
from digitry.store.model_file import SHIPPED, StoredModel, read_model

Model = TypeVar("Model")
ModelName = str | os.PathLike[str]
MOST_CLASSES = 100_000
"""Every picture of a batch gets a score for each, so a file may not name any number of them."""
USES = {
    "classifier": "a glyph classifier, for `classify`",
    "reader": "a number reader, for `read`",
    "word reader": "a word reader, for `read --words`",
}


def resolve(model: ModelName | Model, *kinds: type[Model]) -> Model:
    """`model` itself, or the model that it names, which must be one of `kinds`. Shipped ones load once."""
    if isinstance(model, kinds):
        return model
    if not isinstance(model, str | os.PathLike):
        raise _wrong_kind("the model", getattr(model, "KIND", type(model).__name__), kinds)
    stored = _read_shipped(str(model)) if model in SHIPPED else read_model(model)
    kind: Any = next((own for own in kinds if getattr(own, "KIND", None) == stored.kind), None)
    if kind is None:
        raise _wrong_kind(model, str(stored.metadata.get("estimator", stored.kind)), kinds)
    return _shipped(model, kind) if model in SHIPPED else restored(model, stored, kind.restore)


_read_shipped = functools.cache(read_model)


@functools.cache
def _shipped(name: str, kind: Any) -> Any:
    return restored(name, _read_shipped(name), kind.restore)


def restored(model: ModelName, stored: StoredModel, restore: Callable[[StoredModel], Any]) -> Any:
    """What `restore` makes of the file `model`. Any fault in it is an error that names it."""
    try:
        if len(stored.metadata.get("alphabet", ())) > MOST_CLASSES:
            raise DigitryError(f"has more than the limit of {MOST_CLASSES:,} classes")
        return restore(stored)
    except DigitryError as error:
        raise DigitryError(f"{model}: {error}") from error
    except Exception as error:  # Whatever wrong metadata trips over, as the model is put together.
        raise DigitryError(
            f"{model}: is damaged: its metadata does not describe a model ({error!r})"
        ) from error


def _wrong_kind(model: object, actual: str, kinds: tuple[Any, ...]) -> DigitryError:
    wanted = " or ".join(USES[kind.KIND].partition(",")[0] for kind in kinds)
    return DigitryError(f"{model}: is {USES.get(actual, f'a {actual}')}; {wanted} is needed here")
