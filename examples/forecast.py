"""An MLP learns a noisy series from its last 40 values, and forecasts by feeding its answers back."""

import numpy as np
from matplotlib.figure import Figure

from digitry.nets import MLPRegressor, forecast, windows
from digitry.plots import save_figure

time = np.arange(1000)
clean = np.sin(time / 4) + 0.6 * np.sin(time / 11)
past = clean[:900] + np.random.default_rng(0).normal(0, 0.1, 900)

model = MLPRegressor((32,), activation="tanh", alpha=0.1, learning_rate="cosine", random_state=0)
future = forecast(model.fit(*windows(past, 40)), past, 100)
print(f"mean error over 100 steps: {np.abs(future - clean[900:]).mean():.3f}")

figure = Figure(figsize=(10, 2.6), layout="constrained")
axes = figure.subplots()
axes.plot(time[750:900], past[750:], label="seen")
axes.plot(time[900:], clean[900:], color="silver", linewidth=4, label="truth")
axes.plot(time[900:], future, label="forecast")
figure.legend(loc="outside right center", frameon=False)
save_figure(figure, "forecast.png")
