import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import digitry
from digitry.nets import Agent
from digitry.nets.agent import ClippedPolicyLoss, advantages


class Doors(gymnasium.Env):
    """A sign shows which of the doors −1, 0 and 1 hides the prize."""

    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, prize=1.0):
        self.prize = prize
        noise = spaces.Tuple([spaces.Box(0, 255, (2, 2), np.uint8), spaces.MultiDiscrete([2, 3])])
        self.observation_space = spaces.Dict({"sign": spaces.Discrete(3, start=-1), "noise": noise})

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        assert action in self.action_space
        return self.shown, self.prize * (action == self.shown["sign"]), True, False, {}


@pytest.mark.parametrize("prize", [0.001, 1000])
def test_it_learns_nested_observations_at_any_size_of_reward_and_is_saved(prize, tmp_path):
    agent = Agent(round_steps=200, learning_rate=0.003, random_state=0).fit(Doors(prize), 1200)
    agent.save(tmp_path / "agent.safetensors")
    for twin in digitry.load(tmp_path / "agent.safetensors"), pickle.loads(pickle.dumps(agent)):
        assert twin.evaluate(Doors(), 20).tolist() == [1] * 20
        assert len(twin.partial_fit(Doors(prize), 200).history_) == 7


def test_the_same_seed_gives_the_same_agent():
    first, second = (Agent(round_steps=200, random_state=3).fit("CartPole-v1", 400) for _ in range(2))
    assert first.history_["return"] == second.history_["return"]
    assert first.probabilities([0, 0, 0.1, 0]).tolist() == second.probabilities([0, 0, 0.1, 0]).tolist()


def test_advantages_fade_and_stop_at_the_end_of_an_episode():
    assert advantages(np.array([1, 2, 4, 8]), np.array([0, 0, 1, 0], bool), 0.5).tolist() == [3, 4, 4, 8]


def test_the_policy_gradient_matches_finite_differences():
    rng, loss = np.random.default_rng(0), ClippedPolicyLoss(0.2, 0.1)
    scores = rng.normal(0, 0.3, (40, 3))
    targets = np.c_[rng.integers(3, size=40), np.full(40, np.log(1 / 3)), rng.normal(size=40)]
    slopes = [
        (loss(scores + step, targets)[0] - loss(scores - step, targets)[0]) / 2e-6
        for step in np.eye(3) * 1e-6
    ]
    np.testing.assert_allclose(loss(scores, targets)[1], np.transpose(slopes), atol=1e-6)


def test_environments_and_observations_that_do_not_fit_are_refused():
    agent = Agent(round_steps=10).fit("CartPole-v1", 10)
    for mistake, cause in [
        (lambda: Agent().fit("Pendulum-v1"), "discrete actions"),
        (lambda: Agent().fit("Nowhere-v0"), "Nowhere"),
        (lambda: agent.evaluate(Doors()), "differ"),
        (lambda: agent.act([0, 0, np.nan, 0]), "4 finite numbers"),
        (lambda: Agent(discount=2).fit(Doors()), "discount"),
    ]:
        with pytest.raises(digitry.DigitryError, match=cause):
            mistake()
