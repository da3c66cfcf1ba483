"""A convolutional network and an MLP learn scikit-learn's 8×8 digits, and show what they look for."""

from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from digitry.nets import ConvClassifier, MLPClassifier
from digitry.plots import plot_curves, plot_weights, save_figure

digits = load_digits()
X, X_val, y, y_val = train_test_split(digits.images / 16, digits.target, random_state=0)
models = {
    "convolutional": ConvClassifier((16, 32), distortions=True, max_iter=30, random_state=0),
    "MLP": MLPClassifier(
        (16,), learning_rate="cosine", learning_rate_init=0.03, alpha=0.1, max_iter=30, random_state=0
    ),
}
figure = Figure(figsize=(8, 1.5), layout="constrained")
for axes, (name, model) in zip(figure.subplots(1, 2), models.items(), strict=True):
    model.fit(X, y, X_val=X_val, y_val=y_val)
    print(f"{name}: accuracy {model.score(X_val, y_val):.3f}")
    plot_weights(model, axes=axes)
    axes.set_title(name)
save_figure(figure, "weights.png")
save_figure(plot_curves(models), "curves.png")
