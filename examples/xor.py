"""XOR: one layer draws one line and must fail; a hidden layer solves it. Then one step from inside."""

from matplotlib.figure import Figure

from digitry.nets import MLPClassifier
from digitry.plots import plot_network, plot_regions, save_figure

X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
figure = Figure(figsize=(10, 3), layout="constrained")
panels = figure.subplots(1, 3, width_ratios=(1, 1, 1.4))
for axes, hidden in zip(panels, [(), (2,)], strict=False):
    model = MLPClassifier.textbook(hidden, output="auto", max_iter=2000, random_state=0).fit(X, y)
    print(f"hidden layers {hidden}: accuracy {model.score(X, y)}")
    plot_regions(model, X, y, axes=axes)
    axes.set_title("two layers" if hidden else "one layer")
plot_network(model, ["x", "y"], axes=panels[2])
save_figure(figure, "xor.png")

for layer in model.trace([1, 0], 1):
    print(layer, end="\n\n")
