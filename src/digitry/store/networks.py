"""A bare network of the engine in a model file."""

import os

from digitry.engine import Network
from digitry.store.model_file import write_model


def save_network(network: Network, path: str | os.PathLike[str]) -> None:
    """Write the layers' names and settings, and their weights, for `digitry.load`. No code is stored."""
    write_model(path, "network", {"network": network.describe()}, network.tensors())
