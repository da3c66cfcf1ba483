"""One recipe type and one `fit`, for every network that learns by gradient descent from made-up samples."""

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from digitry.engine import (
    Batch,
    Callback,
    History,
    Loss,
    Network,
    Optimizer,
    Trainer,
    Trapezoid,
    thread_count,
)
from digitry.engine.loop import Measures
from digitry.prefetch import iterate_ahead

STEPS_AN_EPOCH = 80
BATCHES_AHEAD = 16

Checkpoint = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Recipe:
    """What a network learns from, and by which rule."""

    batches: Callable[[int], Iterable[Batch]]
    """Those of an epoch, the same each time that they are asked for."""
    epochs: int
    steps: int
    """In all the epochs together."""
    loss: Loss
    optimizer: Optimizer
    notes: Mapping[str, Any]
    """JSON data for the model's file. A checkpoint serves only a recipe with the same notes."""
    cooldown: float = 0.7
    """The last share of the steps, over which the learning rate falls to nothing."""
    drawn: bool = True
    """Whether a core is busy drawing the samples."""
    shares: int | None = None
    """The parts of each step, if not one a thread."""

    @classmethod
    def endless(
        cls,
        draw: Callable[[Generator], Iterator[Batch]],
        steps: int,
        seed: int,
        threads: int | None,
        most_epochs: int = 100,
        **rest: Any,
    ) -> "Recipe":
        """A recipe of `steps` batches from an endless supply, which is drawn while the network learns.

        Each epoch starts the supply anew, so one that is slow to reach its full variety should have few.
        """
        epochs = min(math.ceil(steps / STEPS_AN_EPOCH), most_epochs)

        def batches(epoch: int) -> Iterator[Batch]:
            own = islice(draw(np.random.default_rng([seed, 1, epoch])), len(range(epoch, steps, epochs)))
            return iterate_ahead(own, BATCHES_AHEAD) if thread_count(threads, 2) > 1 else own

        return cls(batches, epochs, steps, **rest)


def fit(
    network: Network,
    recipe: Recipe,
    *,
    validate: Callable[[], Measures] | None = None,
    threads: int | None = None,
    callbacks: Sequence[Callback] = (),
    checkpoint: Checkpoint = None,
) -> tuple[History, dict[str, Any]]:
    """Train `network` in place. Gives its history, and the recipe's notes with whether it `finished`."""
    # The trainer refuses a checkpoint with another seed, so this one stands for the whole recipe.
    identity = zlib.crc32(json.dumps(recipe.notes, sort_keys=True, default=float).encode())
    schedule = Trapezoid(recipe.steps, warmup=min(0.03, 200 / recipe.steps), cooldown=recipe.cooldown)
    if recipe.drawn and threads is None:
        threads = max(thread_count(None, 64) - 1, 1)
    trainer = Trainer(
        network, recipe.loss, recipe.optimizer, schedule, threads=threads, seed=identity, shares=recipe.shares
    )
    history = trainer.fit(
        recipe.batches, recipe.epochs, validate=validate, callbacks=callbacks, checkpoint=checkpoint
    )
    return history, {**recipe.notes, "finished": len(history) == recipe.epochs}


def grown(old: Network, new: Network, head: int) -> Network:
    """`new` with the weights of `old`, which may have fewer residual blocks before its last `head` layers.

    The further blocks start out adding next to nothing, so that the network answers as it did.
    """
    body, more, tensors = len(old.layers) - head, len(new.layers) - len(old.layers), new.tensors()
    for name, tensor in tensors.items():
        tensor *= 0.3 if body <= int(name.partition(".")[0]) < body + more else 1
    for name, tensor in old.tensors().items():
        layer, _, rest = name.partition(".")
        tensors[f"{int(layer) + more * (int(layer) >= body)}.{rest}"][...] = tensor
    return new
