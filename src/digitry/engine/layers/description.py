"""Layers as JSON data. A description names a class and its settings, and never holds or imports code."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from digitry.engine.layers import conv, dense, dropout, norm, recurrent, reshape  # noqa: F401 (to be named)
from digitry.engine.layers.base import Layer
from digitry.engine.layers.residual import Residual
from digitry.errors import DigitryError


class UnknownLayerError(DigitryError):
    """A description names a user's layer whose class this program has not defined."""


def describe(layer: Any) -> dict[str, Any]:
    name = type(layer).__name__
    fields = (
        [field for field in dataclasses.fields(layer) if field.init]
        if dataclasses.is_dataclass(layer)
        else []
    )
    declared = (
        {field.name for field in dataclasses.fields(layer)} if dataclasses.is_dataclass(layer) else set()
    )
    if set(vars(layer)) - declared or "kind" in declared:
        raise DigitryError(
            f"{name} cannot be saved: make it a dataclass with a field for each setting, none named kind"
        )
    if isinstance(layer, Residual):
        return {"kind": layer.kind(), "layers": [describe(inner) for inner in layer.layers]}
    return {"kind": layer.kind()} | {
        field.name: _plain(getattr(layer, field.name), f"{name}.{field.name}") for field in fields
    }


def _plain(value: Any, name: str) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item, name) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int | float):
        return value
    raise DigitryError(
        f"{name} cannot be saved: a setting must be a number, a string, None or a tuple of those"
    )


def from_description(description: Mapping[str, Any]) -> Layer:
    settings = dict(description)
    name = settings.pop("kind")
    if isinstance(name, str) and name.startswith("own.") and name not in Layer.kinds:
        raise UnknownLayerError(
            f"needs your own layer {name[4:]}; define or import that class before loading"
        )
    kind: Any = Layer.kinds[name]
    if not name.startswith("own.") and kind.forward is Layer.forward:
        raise KeyError(name)
    if issubclass(kind, Residual):
        settings["layers"] = [from_description(inner) for inner in settings["layers"]]
    layer: Layer = kind(**{key: _frozen(value) for key, value in settings.items()})
    return layer


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
