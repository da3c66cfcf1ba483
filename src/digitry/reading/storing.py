"""A network in a model file, with the preprocessing that it was taught with."""

import os
from collections.abc import Mapping
from typing import Any

from digitry.engine import Network
from digitry.errors import DigitryError
from digitry.store.model_file import StoredModel, write_model

Preprocessing = Mapping[str, Any] | str


def store(
    path: str | os.PathLike[str], kind: str, network: Network, preprocessing: Preprocessing, **settings: Any
) -> None:
    metadata = {"network": network.describe(), "preprocessing": preprocessing, **settings}
    write_model(path, kind, metadata, network.tensors())


def check_preprocessing(needed: Preprocessing, known: Preprocessing) -> None:
    if needed != known:
        raise DigitryError(f"needs the preprocessing {needed}; upgrade digitry")


def stored_network(stored: StoredModel, preprocessing: Preprocessing) -> Network:
    check_preprocessing(stored.metadata["preprocessing"], preprocessing)
    return Network.restore(stored.metadata["network"], stored.tensors)
