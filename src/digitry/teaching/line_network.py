"""The shape of the line network."""

from dataclasses import replace

import numpy as np

from digitry.engine import Columns, Conv, Dense, Layer, MaxPool, Network, ReLU, Residual
from digitry.errors import DigitryError
from digitry.imaging.lines import HEIGHT
from digitry.reading.frames import Layout
from digitry.reading.reader import NumberReader

# Channels and pooling of each convolution. Width is halved twice, which gives a frame every four columns.
TRUNK = ((16, (2, 2)), (32, (2, 2)), (64, (2, 1)), (96, (2, 1)))
WIDTH = 128
DILATIONS = (1, 2, 5, 1)
"""Together they let a frame see 49 columns to each side: about three digits."""


def line_network(layout: Layout, rng: np.random.Generator) -> Network:
    """Four convolutions over the view, then residual blocks along the line.

    It has no batch normalisation: a batch holds views of one width, and so is no fair sample of all views.
    Instead each block starts out adding little, which keeps the signal's size.
    """
    layers: list[Layer] = []
    for channels, pool in TRUNK:
        layers += [Conv(channels, 3), MaxPool(pool), ReLU()]
    layers += [Columns(), Dense(WIDTH)]
    quiet = [f"{len(layers) + block}.2.weights" for block in range(len(DILATIONS))]
    layers += [
        Residual([Conv(WIDTH, (1, 3), dilation=(1, step)), ReLU(), Dense(WIDTH)]) for step in DILATIONS
    ]
    layers += [ReLU(), Dense(layout.outputs)]
    network = Network(layers, (HEIGHT, None, 1), rng=rng)
    for name in (*quiet, f"{len(layers) - 1}.weights"):
        network.tensors()[name] *= 0.2
    return network


def carried_over(reader: NumberReader, layout: Layout, rng: np.random.Generator) -> Network:
    """A copy of the reader's network with the outputs of `layout`. Those that it has already are kept."""
    old = reader.network
    if not isinstance(old.layers[-1], Dense):
        raise DigitryError("from_model: only a network that ends in a dense layer can be trained further")
    new = Network([*old.layers[:-1], replace(old.layers[-1], units=layout.outputs)], old.input_shape, rng=rng)
    for name, tensor in new.tensors().items():
        if not name.startswith(f"{len(old.layers) - 1}."):
            tensor[...] = old.tensors()[name]
            continue
        tensor *= 0.2
        for place, output in enumerate(layout.names):
            if output in reader.layout.names:
                tensor[..., place] = old.tensors()[name][..., reader.layout.names.index(output)]
    return new
