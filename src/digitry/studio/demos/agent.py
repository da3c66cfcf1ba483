"""An agent that learns to balance a pole."""

from functools import lru_cache
from typing import Any

from digitry.engine import History
from digitry.nets import Agent
from digitry.nets._shared.environments import opened
from digitry.studio.demos.settings import AgentSettings

ENVIRONMENT = "CartPole-v1"
AGENTS_REMEMBERED = 8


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
