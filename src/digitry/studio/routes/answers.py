"""The shapes of the API's answers, for the OpenAPI document. They are taken from the library's results.

A result's `to_dict` says which keys it has, and its fields and properties give their types.
"""

import inspect
from collections.abc import Iterable
from dataclasses import is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, create_model

from digitry.batch.stream import Outcome
from digitry.reading import classifier, results
from digitry.reading.meter import MeterReading
from digitry.reading.tables import results as tables
from digitry.studio.settings import Strict


def _blank(result: type) -> Any:
    """An empty result with all its optional parts, of which to ask the keys."""
    hints = get_type_hints(result)
    return result(**{name: hint() if isinstance(hint, type) else () for name, hint in hints.items()})


def _described(result: type, names: Iterable[str], default: Any = ...) -> dict[str, Any]:
    """Some fields and properties of a result, as `create_model` takes them."""
    hints, found = get_type_hints(result), {}
    for name in names:
        if name in hints:
            hint, description = hints[name], None
        else:
            getter = getattr(result, name).fget
            hint, description = get_type_hints(getter)["return"], inspect.getdoc(getter)
        found[name] = _shape(hint), Field(default, description=description)
    return found


@cache
def _shape(hint: Any) -> Any:
    """A type in which each result is replaced by what its `to_dict` gives."""
    if isinstance(hint, type) and is_dataclass(hint):
        return _model(hint.__name__, hint.__doc__, _described(hint, _blank(hint).to_dict()))
    if (origin := get_origin(hint)) is None:
        return hint
    parts = tuple(map(_shape, get_args(hint)))
    return reduce(or_, parts) if origin in (Union, UnionType) else origin[parts]


def _model(name: str, description: str | None, members: dict[str, Any]) -> type[BaseModel]:
    return create_model(name, __base__=Strict, __doc__=description, **members)


def _answer(name: str, description: str, members: dict[str, Any]) -> type[BaseModel]:
    place = _described(Outcome, ["file"]) | _described(Outcome, ["page"], None)
    return _model(name, description, place | members)


Reading = _answer(
    "Reading",
    "`words` comes only with that option, and `value` and `dials` only with `dial`.",
    _described(MeterReading, _blank(MeterReading).to_dict(), None)
    | _described(results.Reading, results.Reading().to_dict()),
)
Classification = _answer(
    "Classification",
    "`text` is the best guess, sure or not.",
    _described(classifier.Classification, _blank(classifier.Classification).to_dict()),
)
Tables = _answer(
    "Tables",
    "`sure` and `confidence` are the whole page's, and the rest but `tables` is the largest table's.",
    _described(tables.Table, [name for name in tables.Tables().to_dict() if name != "tables"])
    | {"tables": (_shape(list[tables.Table]), ...)},
)


class Model(Strict):
    id: str
    name: str
    kind: Literal["reader", "classifier"]
    default: bool


class Error(Strict):
    error: str = Field(description="What went wrong, in plain words.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": description}
    for status, description in {
        400: "The body is empty.",
        401: "The token is missing or wrong.",
        403: "The call comes from another site.",
        404: "No model has that id.",
        413: "The body is too large.",
        415: "The body is a form, not the file itself.",
        422: "The picture or an option is unusable.",
        429: "The studio is busy. Try again.",
    }.items()
}
