"""Learning from rewards: do more often what turned out better than expected.

The *actor* gives each action a probability π. The *critic* guesses the reward still to come, V. After some
play, each action taken gets an advantage A: how much better things went than the critic had guessed,

    A = Σₖ (γλ)ᵏ · (reward + γ·V(next) − V(now)) at k steps later.

The policy gradient then raises A · log π(action). Proximal policy optimisation (Schulman et al. 2017)
learns from the same play several times, and leaves alone an action whose probability has moved far enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import check_is_fitted

from digitry import checks
from digitry.engine import MSE, AdamW, Batch, Callback, Constant, Dense, Loss, Network, Tanh, Trainer
from digitry.engine.loop import Measures
from digitry.errors import DigitryError
from digitry.nets._shared.base import Estimator, Floats, require
from digitry.nets._shared.environments import Moments, Spaces, opened
from digitry.nets._shared.saving import storable

_LAMBDA = 0.95
_PASSES = 8
_BATCH = 128


@dataclass(frozen=True)
class ClippedPolicyLoss(Loss):
    """−min(r·A, clip(r, 1 ± `clip`)·A) − `curiosity`·entropy, with r = π(action) now / π(action) when played.

    A target is the row (action, log π when played, advantage).
    """

    clip: float
    curiosity: float

    def targets(self, y: ArrayLike, shape: tuple[int, ...]) -> Floats:
        return np.asarray(y, np.float32)

    def __call__(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        action, played, advantage = targets.T
        taken, logs = action[:, None] == np.arange(outputs.shape[1]), log_softmax(outputs, axis=1)
        policy, ratio = np.exp(logs), np.exp(logs[taken] - played)
        free, clipped = ratio * advantage, np.clip(ratio, 1 - self.clip, 1 + self.clip) * advantage
        entropy = -(policy * logs).sum(axis=1, keepdims=True)
        gradient = np.where(free <= clipped, free, 0)[:, None] * (policy - taken)
        gradient += self.curiosity * policy * (logs + entropy)
        return -np.minimum(free, clipped) - self.curiosity * entropy[:, 0], gradient


def advantages(surprises: Floats, ended: NDArray[np.bool_], fading: float) -> Floats:
    """Each step's surprise plus the later ones of its episode, each `fading` times as strong as the last."""
    totals, total = np.empty(len(surprises)), 0.0
    for step in reversed(range(len(surprises))):
        total = totals[step] = surprises[step] + (0 if ended[step] else fading * total)
    return totals


class Play(NamedTuple):
    """A stretch of play, one row a step."""

    observations: Floats
    actions: NDArray[np.int64]
    rewards: Floats
    following: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


@storable
class Agent(Estimator):
    """Learns to act in a Gymnasium environment with discrete actions, given as itself or by its name.

        agent = Agent().fit("CartPole-v1")
        observation, reward, terminated, truncated, info = env.step(agent.act(observation))

    Parameters
    ----------
    hidden_layer_sizes : the layers of the actor, and of the critic
    learning_rate : Adam's rate, which `fit` lets fall to zero
    discount : γ, what a reward is worth one step sooner
    clip : how far a round may move an action's probability, as a share
    curiosity : the reward for staying undecided, which keeps the agent trying things
    round_steps : the steps played between two lessons. A round is one record of `history_`.
    """

    _rules: ClassVar = {
        "hidden_layer_sizes": checks.several(checks.COUNT),
        "learning_rate": checks.POSITIVE,
        "discount": checks.SHARE,
        "clip": checks.POSITIVE,
        "curiosity": checks.NOT_NEGATIVE,
        "round_steps": checks.whole(2),
    }
    _trainers: tuple[Trainer, Trainer] | None = None

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] = (64, 64),
        *,
        learning_rate: float = 0.001,
        discount: float = 0.99,
        clip: float = 0.2,
        curiosity: float = 0.005,
        round_steps: int = 1000,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.learning_rate = learning_rate
        self.discount = discount
        self.clip = clip
        self.curiosity = curiosity
        self.round_steps = round_steps
        self.callbacks = callbacks
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, env: Any, steps: int = 60_000) -> Self:
        """Start from nothing, and play and learn for `steps` steps, rounded up to whole rounds."""
        self._forget()
        return self._learn(env, steps, first=True, slowing=True)

    def partial_fit(self, env: Any, steps: int = 10_000) -> Self:
        """Play and learn some more, at a steady rate."""
        return self._learn(env, steps, first=self._starts_afresh(), slowing=False)

    def probabilities(self, observation: Any) -> Floats:
        """The probability of each action."""
        check_is_fitted(self)
        return self._policy(self.spaces_.flatten(observation))

    def act(self, observation: Any, explore: bool = False) -> int:
        """The likeliest action, or with `explore` one drawn by its probability; ready for `env.step`."""
        policy = self.probabilities(observation)
        return self.spaces_.first_action + (self._draw(policy) if explore else int(policy.argmax()))

    def evaluate(self, env: Any, episodes: int = 20, *, seed: int = 0, most_steps: int = 10_000) -> Floats:
        """The return of each of some episodes, played without learning and cut off after `most_steps`."""
        check_is_fitted(self)
        checks.check("episodes", episodes, checks.COUNT, "evaluate")
        returns = np.zeros(episodes)
        with opened(env) as env:
            self.spaces_.require_same(env)
            for episode in range(episodes):
                observation, _ = env.reset(seed=seed + episode)
                for _ in range(most_steps):
                    observation, reward, terminated, truncated, _ = env.step(self.act(observation))
                    returns[episode] += reward
                    if terminated or truncated:
                        break
        return returns

    def _policy(self, observation: Floats) -> Floats:
        return softmax(
            self.actor_.predict(self._seen.standardise(observation)[None], 1)[0].astype(np.float64)
        )

    def _draw(self, policy: Floats) -> int:
        return int(policy[:-1].cumsum().searchsorted(self._rng.random()))

    def _network(self, outputs: int) -> Network:
        hidden = [layer for units in self.hidden_layer_sizes for layer in (Dense(int(units)), Tanh())]
        network = Network([*hidden, Dense(outputs)], (self.spaces_.inputs,), rng=self._rng)
        network.tensors()[f"{len(hidden)}.weights"] *= 0.01  # at first, no action is preferred
        return network

    def _rounds(self, env: Any) -> Iterator[tuple[Play, list[float]]]:
        """Endless rounds of play, each with the returns of the episodes that ended in it."""
        now, total = self.spaces_.flatten(env.reset(seed=int(self._rng.integers(2**31)))[0]), 0.0
        while True:
            steps, returns = [], []
            for _ in range(self.round_steps):
                action = self._draw(self._policy(now))
                observation, reward, terminated, truncated, _ = env.step(self.spaces_.first_action + action)
                following, total = self.spaces_.flatten(observation), total + float(reward)
                steps.append((now, action, float(reward), following, bool(terminated), bool(truncated)))
                now = following
                if terminated or truncated:
                    returns.append(total)
                    now, total = self.spaces_.flatten(env.reset()[0]), 0.0
            yield Play(*map(np.array, zip(*steps, strict=True))), returns

    def _study(self, play: Play, actor: Trainer, critic: Trainer) -> None:
        if not np.isfinite(play.rewards).all():
            raise DigitryError("the environment gave a reward of NaN or infinity")
        ended, count = play.terminated | play.truncated, len(play.actions)
        now, following = self._seen.standardise(play.observations), self._seen.standardise(play.following)
        # The critic answers in units of the typical return, so that the size of the rewards does not matter.
        self._returns.observe(advantages(play.rewards, ended, self.discount)[:, None])
        rewards = play.rewards / (self._returns.root_mean_square()[0] or 1)
        value, next_value = self.critic_.predict(now, 1)[:, 0], self.critic_.predict(following, 1)[:, 0]
        # An episode that was only cut off would have gone on, so its future still counts.
        surprises = rewards + self.discount * next_value * ~play.terminated - value
        advantage = advantages(surprises, ended, self.discount * _LAMBDA)
        played = log_softmax(self.actor_.predict(now, 1), axis=1)[np.arange(count), play.actions]
        # Scaled by all rounds so far: by this one's alone, noise in a mastered task would look like a lesson.
        self._advantages.observe(advantage[:, None] - advantage.mean())
        scaled = (advantage - advantage.mean()) / (self._advantages.root_mean_square() + 1e-8)
        lesson = np.c_[play.actions, played, scaled]
        order = np.concatenate([self._rng.permutation(count) for _ in range(_PASSES)])
        actor.learn(Batch(now, lesson, size=_BATCH, order=order))
        critic.learn(Batch(now, value + advantage, size=_BATCH, order=order))
        self._seen.observe(play.observations)

    def _learn(self, env: Any, steps: int, first: bool, slowing: bool) -> Self:
        checks.check("steps", steps, checks.COUNT, "Agent")
        rounds = -(-steps // self.round_steps)
        with opened(env) as env:
            if first:
                self.spaces_ = Spaces.of(env)
                self.actor_, self.critic_ = self._network(self.spaces_.actions), self._network(1)
                self._seen, self._returns, self._advantages = map(Moments.of, (self.spaces_.inputs, 1, 1))
                self._trainers = None
            self.spaces_.require_same(env)
            loss, optimizer = (
                ClippedPolicyLoss(self.clip, self.curiosity),
                AdamW(self.learning_rate, epsilon=1e-5),
            )
            trainers = self._trainers = self._trainers or (
                Trainer(self.actor_, loss, optimizer, threads=1),
                Trainer(self.critic_, MSE(), optimizer, threads=1),
            )
            trainers[0].loss, plays = loss, self._rounds(env)

            def one_round(number: int) -> Measures:
                for trainer in trainers:
                    trainer.optimizer, trainer.schedule = optimizer, Constant(1 - slowing * number / rounds)
                play, returns = next(plays)
                self._study(play, *trainers)
                return {"return": float(np.mean(returns))} if returns else {}

            self._run(one_round, rounds)
        return self

    def _check_state(self) -> None:
        inputs = self.spaces_.inputs
        require(self.actor_.cost((inputs,)).output_shape == (self.spaces_.actions,), "actor's layers")
        require(self.critic_.cost((inputs,)).output_shape == (1,), "critic's layers")
        require(self._seen.mean.shape == self._seen.variance.shape == (inputs,), "observations")
