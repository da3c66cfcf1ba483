"""Delayed recall: repeat the input of eight steps ago. Elman's feedback can; an MLP on the present cannot."""

import numpy as np
from matplotlib.figure import Figure

from digitry.nets import ElmanRegressor, MLPRegressor, windows
from digitry.plots import save_figure

X = np.random.default_rng(0).uniform(-1, 1, (1200, 12))
y = X[:, -9]
elman = ElmanRegressor(max_iter=40, random_state=0).fit(X[:1000], y[:1000])
mlp = MLPRegressor(random_state=0).fit(X[:1000, -1:], y[:1000])
print(f"R² of Elman: {elman.score(X[1000:], y[1000:]):.3f}")
print(f"R² of the MLP: {mlp.score(X[1000:, -1:], y[1000:]):.3f}")

wave = 50 + 20 * np.sin(np.arange(460) / 4) + 10 * np.sin(np.arange(460) / 2)
future = ElmanRegressor(random_state=0).fit(*windows(wave[:400], 16)).forecast(wave[:400], 60)
print(f"mean error of the forecast: {np.abs(future - wave[400:]).mean():.2f}")

figure = Figure(figsize=(10, 2.8), layout="constrained")
left, right = figure.subplots(1, 2)
left.plot(y[-30:], color="silver", linewidth=5, label="eight steps ago")
left.plot(elman.predict(X[-30:]), label="Elman")
left.plot(mlp.predict(X[-30:, -1:]), label="MLP")
right.plot(range(340, 460), wave[340:], color="silver", linewidth=5, label="series")
right.plot(range(400, 460), future, label="Elman's forecast")
for axes in left, right:
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
save_figure(figure, "elman.png")
