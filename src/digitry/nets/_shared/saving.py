"""Estimators in model files: parameters and fitted attributes as JSON, and their arrays as tensors.

A file can name only the types marked `storable`, and a loaded estimator checks that its parts fit together.
"""

import dataclasses
import math
import os
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from digitry.engine import History, Network
from digitry.errors import DigitryError
from digitry.store.model_file import StoredModel, write_model

Tensors = dict[str, NDArray[Any]]
Kind = TypeVar("Kind", bound=type)

_ESTIMATORS: dict[str, Any] = {}
_RECORDS: dict[str, Any] = {"History": History}
_MOST_CHARACTERS = 2**26
_NOT_SAVED = ("_trainer", "_trainers", "_patience", "_rng")


def storable(kind: Kind) -> Kind:
    """Let model files hold this estimator or dataclass, under its name."""
    (_RECORDS if dataclasses.is_dataclass(kind) else _ESTIMATORS)[kind.__name__] = kind
    return kind


def save_estimator(estimator: Any, path: str | os.PathLike[str]) -> None:
    write_model(path, "estimator", *take_apart(estimator))


def restore(stored: StoredModel) -> Any:
    """The estimator in a model file of the kind "estimator"."""
    return put_together(stored.metadata, stored.tensors)


def take_apart(estimator: Any) -> tuple[dict[str, Any], Tensors]:
    name, tensors = type(estimator).__name__, Tensors()
    if _ESTIMATORS.get(name) is not type(estimator):
        raise DigitryError(
            f"a model file cannot hold the code of a subclass such as {name}; pickle it instead"
        )
    parameters = estimator.get_params(deep=False) | {"callbacks": None}
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None
    state = {key: value for key, value in vars(estimator).items() if key not in (*parameters, *_NOT_SAVED)}
    # What scikit-learn itself hangs on an estimator, such as `set_output`'s choice, is not part of the model.
    state = {key: value for key, value in state.items() if not key.startswith(("_sklearn", "_metadata"))}
    return {
        "estimator": name,
        "parameters": _encode_all(parameters, "parameters/", tensors),
        "state": _encode_all(state, "", tensors),
    }, tensors


def put_together(description: Mapping[str, Any], tensors: Tensors) -> Any:
    if description["estimator"] not in _ESTIMATORS:
        raise DigitryError(f"holds a {description['estimator']!r}, which this version lacks; upgrade digitry")
    kind, tensors = _ESTIMATORS[description["estimator"]], dict(tensors)
    estimator = kind(**_decode_all(description["parameters"], tensors))
    estimator._forget()
    for name, value in _decode_all(description["state"], tensors).items():
        if not (name.startswith("_") or name.endswith("_")) or hasattr(kind, name) or name in _NOT_SAVED:
            raise DigitryError(f"is damaged: a {kind.__name__} has no fitted attribute {name!r}")
        setattr(estimator, name, value)
    if not estimator.__sklearn_is_fitted__():
        raise DigitryError("is damaged: the estimator has no fitted attributes")
    estimator._check_parameters()
    estimator._check_state()
    return estimator


def _encode_all(values: Mapping[str, Any], prefix: str, tensors: Tensors) -> dict[str, Any]:
    return {name: _encode(value, prefix + name, tensors) for name, value in values.items()}


def _decode_all(values: Mapping[str, Any], tensors: Tensors) -> dict[str, Any]:
    return {name: _decode(value, tensors) for name, value in values.items()}


def _encode(value: Any, name: str, tensors: Tensors) -> Any:
    """Lists and plain values stand for themselves. Anything else is an object that says its `type`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "text": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encode(item, f"{name}/{place}", tensors) for place, item in enumerate(value)]
    if isinstance(value, tuple):
        return {"type": "tuple", "items": _encode(list(value), name, tensors)}
    if isinstance(value, dict):
        return {"type": "dict", "items": _encode(list(map(list, value.items())), name, tensors)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        return {
            "type": "objects" if value.dtype == object else "strings",
            "items": _encode(value.tolist(), name, tensors),
        }
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        tensors[name] = value
        return {"type": "tensor", "name": name}
    if isinstance(value, Network):
        own = _encode_all(value.tensors(), f"{name}/", tensors)
        return {"type": "Network", "description": value.describe(), "tensors": own}
    if type(value) in _RECORDS.values():
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, "fields": _encode_all(fields, f"{name}/", tensors)}
    raise DigitryError(
        f"{name}: a {type(value).__name__} cannot be stored in a model file; pickle it instead"
    )


def _decode(value: Any, tensors: Tensors) -> Any:
    if isinstance(value, list):
        return [_decode(item, tensors) for item in value]
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "float":
            return float(value["text"])
        case "tuple":
            return tuple(_decode(value["items"], tensors))
        case "dict":
            return dict(_decode(value["items"], tensors))
        case "objects":
            return np.array(_decode(value["items"], tensors), object)
        case "strings":
            return _strings(np.array(value["items"], object))
        case "tensor":  # Each is used once, or a small file could ask for any number of copies.
            return np.require(tensors.pop(value["name"]), requirements=["C", "A", "W"])
        case "Network":
            return Network.restore(value["description"], _decode_all(value["tensors"], tensors))
        case kind:
            return _RECORDS[kind](**_decode_all(value["fields"], tensors))


def _strings(texts: NDArray[Any]) -> NDArray[np.str_]:
    """NumPy pads every string to the length of the longest."""
    if not all(isinstance(text, str) for text in texts.flat):
        raise DigitryError("is damaged: an array of strings holds something else")
    if texts.size * max(map(len, texts.flat), default=0) > _MOST_CHARACTERS:
        raise DigitryError(f"has an array of strings over the limit of {_MOST_CHARACTERS:,} characters")
    return texts.astype(str)
