"""A Kohonen map sorts handwritten digits without being told which is which."""

from matplotlib.figure import Figure
from sklearn.datasets import load_digits

from digitry.nets import KohonenMap
from digitry.plots import plot_map, plot_units, save_figure

X, y = load_digits(return_X_y=True)
som = KohonenMap((12, 12), topology="hexagonal", final_radius=0.8, random_state=0).fit(X)
print(f"quantisation error {som.quantization_error(X):.1f}, topographic error {som.topographic_error(X):.3f}")

figure = Figure(figsize=(9, 4), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=(1, 1.3))
plot_units(som, axes=left)
plot_map(som, X, y, axes=right)  # the labels are only written on afterwards
save_figure(figure, "kohonen.png")
