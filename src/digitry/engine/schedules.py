"""Schedules: the share of the learning rate that each step uses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from digitry.checks import BELOW_ONE, COUNT
from digitry.engine.backend.simd import Array
from digitry.engine.settings import settle

Schedule = Callable[[Array], Array]
"""From an array of step numbers, counted from 0, to a factor for each."""


@dataclass(frozen=True)
class Constant:
    factor: float = 1.0

    def __call__(self, step: Array) -> Array:
        return np.full(np.shape(step), self.factor)


@dataclass(frozen=True)
class Cosine:
    """A straight rise over the share `warmup` of the steps, then half a cosine down to zero."""

    steps: int
    warmup: float = 0.0

    def __post_init__(self) -> None:
        settle(self, steps=COUNT, warmup=BELOW_ONE)

    def __call__(self, step: Array) -> Array:
        rise = self.warmup * self.steps
        fall = np.clip((step - rise) / (self.steps - rise), 0, 1)
        return np.minimum((step + 1) / max(rise, 1), (1 + np.cos(np.pi * fall)) / 2)


@dataclass(frozen=True)
class OneCycle(Cosine):
    """Up to the full rate and down again (Smith, 2018)."""

    warmup: float = 0.2


@dataclass(frozen=True)
class Trapezoid:
    """A rise, a level stretch and a straight fall to zero; `warmup` and `cooldown` are shares of the steps.

    A run that is still on the level stretch can be made longer without starting again.
    """

    steps: int
    warmup: float = 0.02
    cooldown: float = 0.3

    def __post_init__(self) -> None:
        settle(self, steps=COUNT, warmup=BELOW_ONE, cooldown=BELOW_ONE)

    def __call__(self, step: Array) -> Array:
        rise = (step + 1) / max(self.warmup * self.steps, 1)
        fall = (self.steps - step) / max(self.cooldown * self.steps, 1)
        return np.clip(np.minimum(rise, fall), 0, 1)
