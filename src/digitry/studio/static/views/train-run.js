// Train: one run in full, with its curves, its confusion matrix, and a pad to try it on.

import { sentence } from "../js/api.js";
import { chart } from "../js/chart.js";
import { html, showFigures } from "../js/dom.js";
import { isActive, progressOf } from "../js/models.js";
import { sketching } from "../js/sketching.js";
import { count, duration, given, percent } from "../js/words.js";

const MOST_OTHERS = 6;
const MOST_CLASSES = 40;
const PICTURES = { generated: "newly generated samples", handwriting: "real handwritten digits, from scikit-learn" };

const testOf = (run, name) => run.tests?.find((test) => test.name === name);

export function scoresOf(run) {
  const last = run.records.at(-1);
  return { seconds: last?.seconds, accuracy: (testOf(run, "generated") ?? last)?.accuracy, handwriting: testOf(run, "handwriting")?.accuracy };
}

/** How far a run got that ended before its plan was done, or else null. */
export function shortfallOf({ state, records, rounds }) {
  if (!["stopped", "failed"].includes(state) || records.length >= rounds) return null;
  return rounds ? `${count(records.length)} of ${count(rounds)} rounds` : "no rounds";
}

/** What each accuracy was measured on. */
function explanation(run) {
  const [generated, handwriting] = ["generated", "handwriting"].map((name) => testOf(run, name));
  if (!generated) return run.records.length ? "The accuracy is on samples that are kept out of the training." : "";
  const own = `Its own samples are ${count(generated.pictures)} new ones, drawn as those that it learnt from. The curve uses others, so it ends a little apart.`;
  return handwriting ? `${own} The handwriting is ${count(handwriting.pictures)} digits that people wrote, which shows how it does in real use.` : own;
}

/** Rows are the true classes. Of a large alphabet, the classes with the most mistakes are shown. */
function matrix({ classes, confusions }) {
  const times = new Map(confusions.map(([truth, read, number]) => [`${truth}\n${read}`, number]));
  const sum = (truth, keep) => confusions.reduce((total, [a, b, number]) => total + (a === truth && keep(b) ? number : 0), 0);
  const worst = classes.map((name) => [name, sum(name, (read) => read !== name)]).sort((a, b) => b[1] - a[1]);
  const shown = classes.filter((name) => worst.slice(0, MOST_CLASSES).some(([other]) => other === name));
  const row = (truth) => {
    const total = sum(truth, () => true) || 1;
    const cell = (read) => {
      const number = times.get(`${truth}\n${read}`) ?? 0;
      const share = truth === read ? number / total : Math.sqrt(number / total); // Rare mistakes must still show.
      const kinds = [truth === read && "right", share > 0.6 && "strong"].filter(Boolean).join(" ");
      return html("td", { class: kinds, style: { "--share": `${100 * share}%` }, title: `${truth} read as ${read}: ${number}` }, number || "");
    };
    return html("tr", {}, html("th", { scope: "row" }, truth), shown.map(cell));
  };
  return [html("tr", {}, html("th"), shown.map((name) => html("th", { scope: "col" }, name))), ...shown.map(row)];
}

export function runPanel(ui) {
  const time = { xText: (seconds) => `${seconds} s` };
  const drawAccuracy = chart(ui.accuracy, { label: "Accuracy", ...time, ys: [1], yText: (share) => `${+(100 * share).toFixed(1)}%` });
  const drawLoss = chart(ui.loss, { label: "Loss", ...time, ys: [0] });
  let run = {};
  const { pad, read } = sketching(ui, "Draw for this model", () => run.id);

  function showMatrix() {
    const test = testOf(run, ui.testSet.querySelector(":checked").value) ?? run.tests?.[0];
    [ui.confusions.hidden, ui.testSet.hidden] = [!test, run.tests?.length < 2];
    if (!test) return;
    ui.matrix.replaceChildren(...matrix(test));
    ui.matrixNote.textContent = `${percent(test.accuracy, 1)} right of ${count(test.pictures)} ${PICTURES[test.name]}. A row is the true class, and a column what was read.`;
  }
  ui.testSet.addEventListener("change", showMatrix);

  return (next, runs) => {
    const changed = next.id !== run.id || next.state !== run.state;
    const hadFocus = document.activeElement === ui.stop;
    run = next;
    const active = isActive(run);
    [ui.stage.textContent, ui.progress.value] = active ? progressOf(run) : [shortfallOf(run) ? `after ${shortfallOf(run)}` : "", 1];
    [ui.stop.hidden, ui.progress.hidden, ui.save.hidden] = [!active, !active, active || !run.ready];
    ui.stop.ariaDisabled = run.state === "stopping";

    const { seconds, accuracy, handwriting } = scoresOf(run);
    const share = (value) => (value == null ? null : percent(value, 1));
    showFigures(ui.figures, given({ "Right on its own samples": share(accuracy), "On real handwriting": share(handwriting), Time: seconds && duration(seconds) }));
    ui.figuresNote.textContent = explanation(run);
    const others = runs.filter((other) => other !== run && other.records.length && other.options.alphabet === run.options.alphabet).slice(0, MOST_OTHERS);
    const curve = ({ records }, name) => records.filter((record) => name in record).map((record) => [record.seconds, record[name]]);
    // Rosenblatt's perceptron has no loss, and counts its corrections instead.
    const measure = Object.keys(run.records[0] ?? {}).find((name) => !["epoch", "seconds", "accuracy"].includes(name)) ?? "loss";
    ui.lossTitle.textContent = measure.replaceAll("_", " ");
    ui.curves.hidden = !active && !run.records.length;
    ui.legend.hidden = !others.length;
    ui.legend.replaceChildren(html("li", { class: "name" }, run.name), ...others.map((other, n) => html("li", { class: `name series-${n}` }, other.name)));
    drawAccuracy(curve(run, "accuracy"), { others: others.map((other) => curve(other, "accuracy")) });
    drawLoss(curve(run, measure));
    if (!changed) return;

    [ui.title.textContent, ui.runProblem.textContent] = [run.name, ""];
    Object.assign(ui.state, { className: `badge ${run.state}`, textContent: run.loaded ? "loaded" : run.state });
    ui.failure.textContent = run.error ? sentence(run.error) : "";
    ui.result.hidden = active || !run.ready;
    pad.oneGlyph = run.kind === "classifier";
    showMatrix();
    if (ui.result.hidden) return;
    if (hadFocus) ui.pad.focus({ preventScroll: true });
    read();
  };
}
