"""One neuron decides whether we go to the sea. Another learns AND from examples."""

from matplotlib.figure import Figure

from digitry.nets import Neuron
from digitry.plots import plot_activations, plot_network, plot_regions, save_figure

sea = Neuron(weights=[5, 4, 1, 1], threshold=5)
days = [[1, 0, 0, 1], [0, 0, 1, 1]]
print("sums", sea.sums(days), "outputs", sea.output(days))

X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
learner = Neuron(learning_rate=0.25, random_state=1).fit(X, y)
print(f"AND after {learner.n_iter_} epochs: weights {learner.weights_}, threshold {learner.threshold_}")

figure = Figure(figsize=(10, 3), layout="constrained")
left, middle, right = figure.subplots(1, 3)
plot_network(sea, ["good weather", "free day", "friend", "full tank"], axes=left)
plot_activations(axes=middle)
plot_regions(learner, X, y, axes=right)
right.set_title("AND, learned")
save_figure(figure, "neuron.png")
