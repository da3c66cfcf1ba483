"""An agent learns to balance a pole from rewards alone. Needs `pip install ".[agent]"`."""

from digitry.nets import Agent
from digitry.plots import plot_curves, save_figure

agent = Agent(random_state=0).fit("CartPole-v1", steps=25_000)
print(f"mean return: {agent.evaluate('CartPole-v1', episodes=5).mean():.0f} of 500")
save_figure(plot_curves(agent), "agent.png")
