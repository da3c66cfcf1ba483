"""The model file: safetensors, whose metadata is one JSON object. Loading runs no code from the file."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from digitry.errors import DigitryError
from digitry.files import write_file

FORMAT = 1
KINDS = ("classifier", "reader", "word reader", "detector", "layout", "dial", "estimator", "network")
SHIPPED = ("digits", "numbers", "words")
# safetensors orders metadata keys at random, so with a single key the same model gives the same bytes.
METADATA_KEY = "digitry"
RESERVED = ("format", "kind", "checksum")


@dataclass(frozen=True)
class StoredModel:
    kind: str
    metadata: dict[str, Any]
    tensors: dict[str, np.ndarray]


def model_path(model: str | os.PathLike[str]) -> Path:
    """The file that `model` means: the strings of `SHIPPED` name the shipped models."""
    if model in SHIPPED:
        return Path(__file__).parent / "weights" / f"{model}.safetensors"
    return Path(model)


def write_model(
    path: str | os.PathLike[str], kind: str, metadata: Mapping[str, Any], tensors: Mapping[str, np.ndarray]
) -> None:
    """Save JSON-able `metadata` and named arrays. The same arguments always give the same bytes."""
    if kind not in KINDS or any(key in metadata for key in RESERVED):
        raise ValueError(f"kind must be one of {KINDS}, and the metadata keys {RESERVED} are reserved")
    # safetensors scrambles an array that is not contiguous.
    arrays = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    header = json.loads(json.dumps({**metadata, "format": FORMAT, "kind": kind}, default=_plain))
    header["checksum"] = checksum(header, arrays)
    write_file(path, safetensors.numpy.save(arrays, {METADATA_KEY: json.dumps(header, sort_keys=True)}))


def read_model(model: str | os.PathLike[str]) -> StoredModel:
    """Open a model file, or a shipped model by name. A foreign or damaged file raises `DigitryError`."""
    path = model_path(model)
    if not path.is_file():
        raise DigitryError(f"{model}: no such model file; give a path, or one of {', '.join(SHIPPED)}")
    try:
        with safe_open(path, framework="numpy") as file:
            header = _parse_header(model, file.metadata())
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        whole = header.pop("checksum", None) == checksum(header, tensors)
    except DigitryError:
        raise
    except OSError as error:
        raise DigitryError(f"{model}: cannot be opened: {error}") from error
    except (SafetensorError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise DigitryError(f"{model}: is not a model file, or is damaged ({error})") from error
    if not whole:
        raise DigitryError(f"{model}: is damaged: its content does not match its checksum")
    metadata = {key: value for key, value in header.items() if key not in RESERVED}
    return StoredModel(header["kind"], metadata, tensors)


def _parse_header(model: str | os.PathLike[str], stored: dict[str, str] | None) -> dict[str, Any]:
    if not stored or METADATA_KEY not in stored:
        raise DigitryError(f"{model}: is a safetensors file, but not a digitry model")
    header = json.loads(stored[METADATA_KEY])
    version = header.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise DigitryError(
            f"{model}: has model format {version}, and this version reads {FORMAT}; upgrade digitry"
        )
    if version != FORMAT or header.get("kind") not in KINDS:
        raise DigitryError(f"{model}: is damaged: its format or kind is unknown")
    return header


def checksum(header: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> str:
    """SHA-256 of the header and of each tensor's name, type, shape and bytes."""
    digest = hashlib.sha256(json.dumps(header, sort_keys=True, default=_plain).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(tensor.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _plain(value: object) -> object:
    """NumPy's scalars and arrays as Python's, for JSON."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be stored in a model's metadata")
