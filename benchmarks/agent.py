"""The agent on CartPole-v1."""

import argparse
import time
from collections.abc import Iterator

from benchmarks.common import table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.nets import Agent


@section("The agent")
def cartpole(options: argparse.Namespace) -> Iterator[str]:
    """A default `Agent` learns CartPole-v1 from each of five seeds, and then plays 100 episodes. The most
    that an episode can return is 500."""
    rows = []
    for seed in range(5):
        start = time.process_time()
        agent = Agent(random_state=seed).fit("CartPole-v1")
        seconds = time.process_time() - start
        rows.append([seed, float(agent.evaluate("CartPole-v1", episodes=100).mean()), seconds])
    yield table_text(["Seed", "Mean return", "CPU seconds of training"], rows)


def main() -> None:
    run_parts(parts_parser(__doc__, [cartpole]).parse_args(), [cartpole])


if __name__ == "__main__":
    main()
