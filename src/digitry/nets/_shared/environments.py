"""Between Gymnasium and a network: opening an environment, and its observations as rows of numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from digitry.errors import DigitryError, missing_extra
from digitry.nets._shared.base import Floats
from digitry.nets._shared.saving import storable


def _gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise missing_extra("the agent", "agent", "gymnasium") from None
    return gymnasium


@contextmanager
def opened(env: Any) -> Iterator[Any]:
    """`env` itself, or the environment of that name, which is closed again."""
    gymnasium = _gymnasium()
    if isinstance(env, gymnasium.Env):
        yield env
        return
    if not isinstance(env, str):
        raise DigitryError(f"env must be one Gymnasium environment or its name, not a {type(env).__name__}")
    try:
        made = gymnasium.make(env)
    except gymnasium.error.Error as error:
        raise DigitryError(f"{env}: {error}") from None
    with made:
        yield made


@storable
@dataclass(frozen=True)
class Spaces:
    """What an environment shows and takes, as plain data that a model file can hold."""

    observations: list[Any]
    inputs: int
    actions: int
    first_action: int

    @classmethod
    def of(cls, env: Any) -> "Spaces":
        spaces = _gymnasium().spaces
        if not isinstance(actions := env.action_space, spaces.Discrete):
            raise DigitryError(f"the agent needs discrete actions, but the action space is {actions}")
        seen = env.observation_space
        return cls(_describe(seen), int(spaces.flatdim(seen)), int(actions.n), int(actions.start))

    def require_same(self, env: Any) -> None:
        if Spaces.of(env) != self:
            raise DigitryError(
                "this environment's observations or actions differ from those that were learned"
            )

    def flatten(self, observation: Any) -> Floats:
        """Numbers as they are, and each discrete value as one 1 among zeros."""
        try:
            row = np.asarray(_gymnasium().spaces.flatten(self._space, observation), np.float64)
        except (LookupError, TypeError, ValueError) as error:
            raise DigitryError(f"the observation does not belong to {self._space}: {error}") from None
        if row.shape != (self.inputs,) or not np.isfinite(row).all():
            raise DigitryError(f"an observation must make {self.inputs} finite numbers, not {observation!r}")
        return row

    @cached_property
    def _space(self) -> Any:
        try:
            return _rebuild(self.observations)
        except DigitryError:
            raise
        except Exception as error:  # Gymnasium asserts, and has no one error for a space that cannot be.
            raise DigitryError(
                f"the model is damaged: {self.observations} describes no observations"
            ) from error


def _describe(space: Any) -> list[Any]:
    spaces = _gymnasium().spaces
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return ["Box", list(map(int, space.shape))]
    if isinstance(space, spaces.Discrete):
        return ["Discrete", int(space.n), int(space.start)]
    if isinstance(space, spaces.MultiDiscrete):
        return ["MultiDiscrete", space.nvec.tolist(), space.start.tolist()]
    if isinstance(space, spaces.Tuple):
        return ["Tuple", *map(_describe, space.spaces)]
    if isinstance(space, spaces.Dict):
        return ["Dict", *([key, _describe(part)] for key, part in space.spaces.items())]
    raise DigitryError(f"observations of {space} have no fixed size; wrap the environment so that they do")


def _rebuild(description: list[Any]) -> Any:
    spaces, (kind, *parts) = _gymnasium().spaces, description
    if kind == "Box":
        return spaces.Box(-np.inf, np.inf, (1,), np.float64)  # flattening reads only the type of a Box
    if kind == "Tuple":
        return spaces.Tuple(map(_rebuild, parts))
    if kind == "Dict":
        return spaces.Dict([(key, _rebuild(part)) for key, part in parts])
    return (spaces.Discrete if kind == "Discrete" else spaces.MultiDiscrete)(parts[0], start=parts[1])


@storable
@dataclass
class Moments:
    """The mean and variance of each column, over all the rows seen so far."""

    count: int
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, columns: int) -> "Moments":
        return cls(0, np.zeros(columns), np.ones(columns))

    def observe(self, rows: Floats) -> None:
        self.count += len(rows)
        share, step = len(rows) / self.count, rows.mean(axis=0) - self.mean
        self.mean = self.mean + share * step
        self.variance = (1 - share) * self.variance + share * rows.var(axis=0) + share * (1 - share) * step**2

    def standardise(self, rows: Floats) -> Floats:
        return ((rows - self.mean) / np.sqrt(self.variance + 1e-8)).clip(-5, 5)

    def root_mean_square(self) -> Floats:
        return np.sqrt(self.variance + self.mean**2)
