"""The agent on CartPole-v1, from five seeds: `python -m benchmarks.agent`."""

import time

from benchmarks.common import print_table
from digitry.nets import Agent


def main() -> None:
    rows = []
    for seed in range(5):
        start = time.process_time()
        agent = Agent(random_state=seed).fit("CartPole-v1")
        seconds = time.process_time() - start
        rows.append([seed, float(agent.evaluate("CartPole-v1", episodes=100).mean()), seconds])
    print_table(["Seed", "Mean return of 100 episodes", "CPU seconds of training"], rows)


if __name__ == "__main__":
    main()
