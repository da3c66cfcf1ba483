"""The shape of the line network."""

import numpy as np

from digitry.engine import Columns, Conv, Dense, Layer, MaxPool, Network, ReLU, Residual
from digitry.imaging.lines import HEIGHT
from digitry.reading.frames import Layout
from digitry.teaching.recipe import grown

# Channels and pooling of each convolution. Width is halved twice, which gives a frame every four columns.
TRUNK = ((16, (2, 2)), (32, (2, 2)), (64, (2, 1)), (96, (2, 1)))
WIDTH = 128
DILATIONS = (1, 2, 5, 1, 3, 1)
"""Together they let a frame see 65 columns to each side: about four digits."""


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


def carried_over(network: Network, known: Layout, layout: Layout, rng: np.random.Generator) -> Network:
    """A copy of `network`, whose outputs are `known`, with those of `layout` and any blocks that it lacks."""
    places = [known.names.index(name) if name in known.names else None for name in layout.names]
    network, full = network.with_outputs(places, rng=rng), line_network(layout, rng)
    shorter = network.layers[:-2] == full.layers[: len(network.layers) - 2]
    return grown(network, full, head=2) if shorter else network
