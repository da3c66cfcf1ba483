// Explore: a Kohonen map sorts handwritten digits. The library trains it, and the page plays its rounds back.

import { post } from "../js/api.js";
import { chart } from "../js/chart.js";
import { attempt, isShown, latest, parts, pause, showFigures } from "../js/dom.js";
import { canvasOf, unpack } from "../js/raster.js";
import { snippet } from "../js/snippet.js";
import { onThemeChange } from "../js/theme.js";
import { count, percent } from "../js/words.js";

const FRAME = 110;

export function start(root) {
  const ui = parts(root);
  const { size, time, labels } = ui.form.elements;
  const showCode = snippet(root);
  const drawErrors = chart(ui.errors, { label: "Topographic error", xs: [0, 60], ys: [0, 1], yText: percent });
  let [map, seed, playing] = [null, 0, false];

  function draw() {
    if (!map || !isShown(root)) return;
    const [round, side] = [time.valueAsNumber, map.size];
    const done = time.value === time.max;
    ui.canvas.width = ui.canvas.height = Math.round(ui.canvas.clientWidth * devicePixelRatio);
    const [pen, cell] = [ui.canvas.getContext("2d"), ui.canvas.width / side];
    map.units.slice(round * side * side, (round + 1) * side * side).forEach((unit, n) => {
      const [x, y] = [(n % side) * cell, Math.floor(n / side) * cell];
      const label = done && labels.checked ? map.labels[n] : null;
      pen.fillStyle = label === null ? "rgb(128 128 128 / 8%)" : `oklch(72% 0.17 ${label * 108 + 20} / 42%)`;
      pen.beginPath();
      pen.roundRect(x + 0.03 * cell, y + 0.03 * cell, 0.94 * cell, 0.94 * cell, 0.12 * cell);
      pen.fill();
      pen.drawImage(canvasOf(unit), x + 0.14 * cell, y + 0.14 * cell, 0.72 * cell, 0.72 * cell);
    });
    drawErrors(map.errors.slice(0, round + 1).map((error, n) => [n, error]));
    showFigures(ui.figures, { "Pictures shown": count(map.shown[round]), Disorder: percent(map.errors[round]) });
    const story = done
      ? `Like now lies beside like. Only now are the labels looked at: ${percent(map.purity)} of the pictures land on a unit whose commonest digit is their own.`
      : round
        ? "At first a winner drags a wide neighbourhood along, and the map blurs. As the neighbourhood shrinks, regions sharpen into digits."
        : "Each unit starts as one handwritten digit, in no order. Press Sort.";
    if (ui.story.textContent !== story) ui.story.textContent = story;
  }

  const train = latest(async () => {
    play(false);
    const side = Number(size.value);
    showCode({
      Python: `from sklearn.datasets import load_digits
from digitry.nets import KohonenMap
from digitry.plots import plot_units, save_figure

X, _ = load_digits(return_X_y=True)
som = KohonenMap((${side}, ${side}), algorithm="online", init="samples").fit(X)
save_figure(plot_units(som), "map.png")`,
    });
    ui.canvas.ariaBusy = ui.play.disabled = true;
    const result = await attempt(ui.problem, () => post("explore/map", { size: side, seed }));
    ui.canvas.ariaBusy = ui.play.disabled = false;
    if (!result) return;
    map = { ...result, size: side, units: unpack(result.frames) };
    Object.assign(time, { max: map.errors.length - 1, value: 0 });
    draw();
  });

  const run = latest(async () => {
    while (playing && map && time.value !== time.max) {
      time.stepUp();
      draw();
      await pause(FRAME);
    }
    play(false);
  });

  function play(wanted) {
    playing = wanted;
    ui.play.textContent = playing ? "Pause" : "Sort";
    if (playing && time.value === time.max) time.value = 0;
    if (playing) run();
  }

  ui.play.addEventListener("click", () => play(!playing));
  ui.reset.addEventListener("click", () => {
    seed++;
    train();
  });
  size.addEventListener("change", train);
  time.addEventListener("input", () => play(false));
  ui.form.addEventListener("input", draw);
  new ResizeObserver(draw).observe(ui.canvas);
  onThemeChange(draw);
  return () => map || train();
}
