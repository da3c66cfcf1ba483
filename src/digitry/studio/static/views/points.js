// Explore: a perceptron or an MLP learns points. The page holds the weights, and the library takes every step.

import { about, post } from "../js/api.js";
import { chart } from "../js/chart.js";
import { attempt, html, isShown, latest, nextFrame, parts, refill, showFigures } from "../js/dom.js";
import { snippet } from "../js/snippet.js";
import { surface } from "../js/surface.js";
import { onThemeChange } from "../js/theme.js";
import { count, python } from "../js/words.js";
import { POINT_SETS } from "./point-sets.js";
import { drawNetwork, drawPlane } from "./points-drawing.js";
import { stepRows, stepRules } from "./points-step.js";

const [MOST_LAYERS, MOST_NEURONS, MOST_LOSSES] = [3, 8, 400];
const ERASER = 0.12;

export function start(root) {
  const ui = parts(root);
  const fields = ui.form.elements;
  const showCode = snippet(root);
  const drawLoss = chart(ui.loss, { label: "Loss", ys: [0], xs: [0, 10] });
  const hidden = [4];
  let points = POINT_SETS.xor();
  // One attempt at learning. Starting again replaces it, so that an answer still on its way is dropped.
  let course = { seed: 0, epoch: 0, steps: 0, losses: [] };
  let [playing, stepsWanted] = [false, 0];
  const isMlp = () => fields.net.value === "mlp";

  function draw() {
    const { state, epoch, losses } = course;
    drawPlane(ui.canvas, points, points.length ? state?.maps.at(-1) : null, state?.step?.point);
    drawLoss(losses);
    if (state) drawNetwork(ui.diagram, state);
    const measured = state && points.length;
    showFigures(ui.figures, { Epoch: count(epoch), Loss: measured ? state.loss.toFixed(3) : "–", Right: measured ? `${state.right} of ${points.length}` : "–" });
    ui.play.disabled = ui.step.disabled = !points.length;
  }

  function showStep(step, point, rate) {
    ui.trace.hidden = !step;
    if (!step) return;
    const [x, y, ideal] = point;
    ui.traceTitle.textContent = `One step, on the point (${x}, ${y}), whose ideal output is ${ideal}`;
    ui.traceRule.replaceChildren(...stepRules(step, rate));
    ui.numbers.replaceChildren(...stepRows(step));
    ui.trace.scrollIntoView({ block: "nearest" });
  }

  const advance = latest(async () => {
    const stepping = stepsWanted > 0 && points.length > 0;
    const [mine, sent, step] = [course, [...points], stepping ? course.steps : null];
    // Few points make short epochs, and a long run needs more of them in a frame.
    const epochs = playing && !stepping ? Math.min((sent.length < 12 && isMlp() ? 4 : 1) + Math.floor(mine.epoch / 60), 20) : 0;
    stepsWanted = stepping ? stepsWanted - 1 : 0;
    const network = { hidden: isMlp() ? hidden : [], activation: fields.activation.value, rate: Number(fields.rate.value) };
    const request = { ...network, points: sent.length ? sent : [[0, 0, 0]], seed: mine.seed, layers: mine.state?.layers, epochs, step };
    const state = await attempt(ui.problem, () => post("explore/points", request));
    if (mine !== course) return;
    if (!state || !isShown(root) || !points.length) play(false);
    if (!state) return;
    // An epoch is one step on each point.
    Object.assign(mine, { state, steps: mine.steps + stepping, epoch: mine.epoch + (stepping ? 1 / sent.length : epochs) });
    if (epochs || stepping || !mine.epoch) mine.losses = [...(mine.epoch ? mine.losses : []), [mine.epoch, state.loss]];
    if (mine.losses.length > MOST_LOSSES) mine.losses = mine.losses.filter((_, n) => n % 2 === 0);
    draw();
    showStep(state.step, sent[state.step?.point], network.rate);
    if (stepsWanted) advance();
    else if (playing) nextFrame().then(() => playing && advance());
  });

  function play(wanted) {
    playing = wanted;
    ui.play.textContent = playing ? "Pause" : "Learn";
    if (playing) advance();
  }

  function describe() {
    const [X, y] = [points.map((point) => point.slice(0, 2)), points.map((point) => point[2])];
    const model = isMlp()
      ? `MLPClassifier.textbook(${python(hidden)}, rate=${fields.rate.value}, momentum=0, activation="${fields.activation.value}", output="auto", max_iter=500)`
      : `Neuron(learning_rate=${fields.rate.value})`;
    const trace = isMlp() ? '\nprint(*model.trace(X[0], y[0]), sep="\\n\\n")  # one step’s numbers' : "";
    showCode({
      Python: `from digitry.nets import ${model.match(/\w+/)}\n\nX = ${python(X)}\ny = ${python(y)}\nmodel = ${model}\nprint(model.fit(X, y).score(X, y))${trace}`,
    });
  }

  function counter(key, text, what, value, most, change) {
    const button = (sign, by, verb) => {
      const allowed = value + by >= 1 && value + by <= most;
      const onclick = () => allowed && (change(by), restart());
      return html("button", { class: "icon", "data-key": key + verb, "aria-label": `${verb} ${what}`, "aria-disabled": `${!allowed}`, onclick }, sign);
    };
    return html("span", { class: "counter" }, button("−", -1, "Remove"), text, button("+", 1, "Add"));
  }

  function restart() {
    course = { seed: course.seed + 1, epoch: 0, steps: 0, losses: [] };
    stepsWanted = 0;
    fields.activation.disabled = !isMlp();
    const layers = `${hidden.length} layer${hidden.length > 1 ? "s" : ""}`;
    refill(ui.counters, !isMlp() ? [] : [
      counter("layers", layers, "a hidden layer", hidden.length, MOST_LAYERS, (by) => (by > 0 ? hidden.push(hidden[0]) : hidden.pop())),
      counter("neurons", `${hidden[0]} wide`, "a neuron in each hidden layer", hidden[0], MOST_NEURONS, (by) => hidden.fill(hidden[0] + by)),
    ]);
    describe();
    advance();
  }

  function place([across, down]) {
    const [x, y] = [2 * across - 1, 1 - 2 * down].map((value) => +value.toFixed(2));
    const tool = ui.tool.querySelector(":checked").value;
    if (tool === "erase") points = points.filter((point) => Math.hypot(point[0] - x, point[1] - y) > ERASER);
    else if (points.length < about.limits.points) points.push([x, y, Number(tool)]);
    else throw new Error(`The plane holds up to ${about.limits.points} points.`);
    draw();
    describe();
    advance();
  }

  surface(ui.plane, { press: (where) => attempt(ui.planeProblem, () => place(where)), pace: 20 });
  ui.form.addEventListener("change", ({ target }) => {
    if (target.name === "set") points = POINT_SETS[target.value]();
    if (target.name === "rate") describe();
    else restart();
  });
  ui.play.addEventListener("click", () => play(!playing));
  ui.reset.addEventListener("click", restart);
  for (const button of [ui.step, ui.nextStep]) {
    button.addEventListener("click", () => {
      play(false);
      stepsWanted++;
      advance();
    });
  }
  new ResizeObserver(() => isShown(root) && draw()).observe(ui.plane);
  onThemeChange(draw);
  restart();
}
