"""The Hopfield memory, the Kohonen map and the agent, at work for the Explore view."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_digits

from digitry.engine import History
from digitry.nets import Agent, HopfieldMemory, KohonenMap
from digitry.nets.environments import opened
from digitry.studio.experiments import MEMORY_SHAPE, AgentSettings, MapSettings, MemorySettings
from digitry.studio.pixels import raster

UNITS_A_FRAME = 24
MAP_LESSONS = np.geomspace(1, 1500, 60).astype(int).tolist()
"""The pictures shown in each round. The first few change the most, so they are taken slowly."""
ENVIRONMENT = "CartPole-v1"
AGENTS_REMEMBERED = 8


@cache
def _printed_digits() -> np.ndarray:
    height, width = MEMORY_SHAPE
    font, pictures = ImageFont.load_default(26), [Image.new("L", (width, height)) for _ in range(10)]
    for digit, picture in enumerate(pictures):
        ImageDraw.Draw(picture).text((width / 2, height / 2), str(digit), 255, font, "mm", stroke_width=0.7)
    return (np.array(pictures) > 127).astype(float)


@lru_cache(4)
def _memory(rule: str, stored: int) -> HopfieldMemory:
    return HopfieldMemory(rule, random_state=0).fit(_printed_digits()[:stored])


def memory(settings: MemorySettings) -> dict[str, Any]:
    """The stored digits and, given a cue, the way from it to a memory."""
    patterns = _printed_digits()[: settings.stored]
    if settings.cue is None:
        return {"patterns": raster(patterns)}
    recall = _memory(settings.rule, settings.stored).recall(settings.cue, every=UNITS_A_FRAME)
    steps = recall.steps.reshape(-1, *MEMORY_SHAPE)
    matches = np.flatnonzero((patterns == steps[-1].round()).all(axis=(1, 2))).tolist()
    return {"steps": raster(steps), "energies": recall.energies.tolist(), "digit": next(iter(matches), None)}


def kohonen(settings: MapSettings) -> dict[str, Any]:
    """The map after each of many rounds. The labels are only written on at the end."""
    x, y = load_digits(return_X_y=True)
    rng, size = np.random.default_rng(settings.seed), settings.size
    som = KohonenMap((size, size), init="samples", max_iter=len(MAP_LESSONS) + 1, random_state=settings.seed)
    # A first lesson too gentle to matter gives a picture of the map before it has learnt.
    frames: list[np.ndarray] = []
    rate, errors = som.learning_rate, []
    for count in (len(x), *MAP_LESSONS):
        som.set_params(learning_rate=rate if frames else 1e-9).partial_fit(rng.permutation(x)[:count])
        frames.append(som.cluster_centers_.reshape(-1, 8, 8) / 16)
        errors.append(som.topographic_error(x))
    votes = np.zeros((size * size, 10), int)
    np.add.at(votes, (som.predict(x), y), 1)
    return {
        "frames": raster(np.array(frames)),
        "errors": errors,
        "shown": np.cumsum([0, *MAP_LESSONS]).tolist(),
        "labels": [int(unit.argmax()) if unit.any() else None for unit in votes],
        "purity": float(votes.max(axis=1).sum() / len(x)),
    }


@lru_cache(AGENTS_REMEMBERED)
def _agent(seed: int) -> Agent:
    return Agent(random_state=seed)


def agent(settings: AgentSettings) -> dict[str, Any]:
    """Let the agent practise, then play one episode: the cart's place and the pole's angle at each step."""
    player = _agent(settings.seed)
    if settings.steps:
        player.partial_fit(ENVIRONMENT, settings.steps)
    history: History = getattr(player, "history_", History())
    frames = []
    with opened(ENVIRONMENT) as env:
        observation, _ = env.reset(seed=settings.seed + len(history))
        env.action_space.seed(settings.seed)
        ended = False
        while not ended:
            action = player.act(observation) if len(history) else int(env.action_space.sample())
            observation, _, fell, timed_out, _ = env.step(action)
            frames.append([round(float(observation[0]), 3), round(float(observation[2]), 4), action])
            ended = fell or timed_out
    returns = [[r["epoch"] * player.round_steps, r["return"]] for r in history.records if "return" in r]
    return {
        "steps": len(history) * player.round_steps,
        "returns": returns,
        "frames": frames,
        "fell": bool(fell),
    }
