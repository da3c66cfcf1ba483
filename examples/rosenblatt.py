"""Rosenblatt's perceptron tells circles from squares, of any size and anywhere on its retina."""

import numpy as np
from matplotlib.figure import Figure

from digitry.nets import RosenblattClassifier
from digitry.plots import plot_weights, save_figure

rng = np.random.default_rng(0)
y = rng.choice(["circle", "square"], 2500)
radius = rng.uniform(4, 9, (len(y), 1, 1))
down, across = np.abs(np.indices((24, 24))[:, None] - rng.uniform(radius + 1, 22 - radius, (2, len(y), 1, 1)))
X = np.where(y[:, None, None] == "circle", np.hypot(down, across), np.maximum(down, across)) <= radius

perceptron = RosenblattClassifier(
    20_000, links=5, excitatory=2, window=6, margin=0, max_iter=50, random_state=0
)
perceptron.fit(X[:2000], y[:2000])
print(f"converged: {perceptron.converged_}, after {perceptron.n_corrections_} corrections")
print(f"accuracy on new shapes: {perceptron.score(X[2000:], y[2000:]):.3f}")

figure = Figure(figsize=(10, 3), layout="constrained")
shapes, links, curve = figure.subfigures(1, 3)
for axes, picture, answer in zip(shapes.subplots(2, 3).flat, X[-6:], perceptron.predict(X[-6:]), strict=True):
    axes.imshow(picture, cmap="gray_r")
    axes.set(title=answer, xticks=[], yticks=[])
plot_weights(
    perceptron, most=9, columns=3, axes=links.subplots(subplot_kw={"title": "the links of some A-units"})
)
history = perceptron.history_
curve.subplots(subplot_kw={"xlabel": "epoch", "ylabel": "corrections"}).plot(
    history["epoch"], history["corrections"]
)
save_figure(figure, "rosenblatt.png")
