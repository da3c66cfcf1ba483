// Train: the form starts a run, the list shows all of them, and one is shown in full.

import { download, post, remove } from "../js/api.js";
import { attempt, html, parts, refill } from "../js/dom.js";
import { pickFiles } from "../js/files.js";
import { attemptForm } from "../js/forms.js";
import { fileName, followRuns, isActive } from "../js/models.js";
import { snippet } from "../js/snippet.js";
import { count, duration, percent, plural } from "../js/words.js";
import { trainingForm } from "./train-form.js";
import { runPanel, scoresOf, shortfallOf } from "./train-run.js";

const NETS = { cnn: "CNN", mlp: "MLP", rosenblatt: "Rosenblatt" };

function recipeOf({ options, loaded, corrections, kind }) {
  if (loaded) return `Loaded ${kind} of ${options.alphabet}`;
  if (corrections) return `Number reader, tuned on ${plural(corrections, "correction")}`;
  const { net, hidden, alphabet, samples, fonts, plain, bias, seed, ...rest } = options;
  return [
    `${NETS[net]} ${hidden ? hidden.join("-") || "with no hidden layer" : ""}`.trim(),
    alphabet.length > 16 ? `${[...alphabet].slice(0, 14).join("")}…` : alphabet,
    `${count(samples)} ${plain ? "plain " : ""}samples`,
    fonts && plural(fonts.length, "font"),
    !bias && "no bias",
    seed && `seed ${seed}`,
    ...Object.entries(rest).map(([name, value]) => (typeof value === "string" ? value : `${name.replace("_", " ")} ${value}`)),
  ].filter(Boolean).join(" · ");
}

export function start(root) {
  const ui = parts(root);
  const form = trainingForm(ui, snippet(root));
  const showRun = runPanel(ui);
  let [runs, selected] = [[], null];
  const current = () => runs.find((run) => run.id === selected) ?? runs[0];
  const save = (run, place) => attempt(place, () => download(fileName(run.name), `models/${run.id}`));

  function render() {
    ui.none.hidden = ui.noRuns.hidden = runs.length > 0;
    ui.run.hidden = ui.runTable.hidden = ui.runsNote.hidden = !runs.length;
    ui.start.disabled = runs.some(isActive);
    ui.start.textContent = ui.start.disabled ? "Training…" : "Train";
    refill(ui.runs, runs.map(row));
    if (runs.length) showRun(current(), runs);
  }
  const refresh = followRuns(root, (all) => {
    runs = all;
    render();
  });

  async function select({ id }) {
    selected = id;
    await refresh();
    ui.run.scrollIntoView({ block: "nearest" });
  }

  async function discard(run) {
    if (!confirm(`Delete ${run.name} and its model? This cannot be undone.`)) return;
    await attempt(ui.loadProblem, () => remove(`runs/${run.id}`).then(refresh));
  }

  function row(run) {
    const { seconds, accuracy, handwriting } = scoresOf(run);
    const figure = (label, value, format) => html("td", { class: "number", "data-label": value != null && label }, value == null ? "" : format(value));
    const button = (key, attributes, text) => html("button", { "data-key": `${key}-${run.id}`, ...attributes }, text);
    return html("tr", {},
      html("td", { class: "name" }, button("show", { class: "plain", "aria-pressed": `${run === current()}`, onclick: () => select(run) }, run.name)),
      html("td", {}, html("span", { class: `badge ${run.state}` }, run.loaded ? "loaded" : run.state)),
      html("td", { class: "recipe" }, shortfallOf(run) && html("strong", {}, `Did ${shortfallOf(run)} of this plan: `), recipeOf(run)),
      figure("Time", seconds, duration),
      figure("Own samples", accuracy, (share) => percent(share, 1)),
      figure("Handwriting", handwriting, (share) => percent(share, 1)),
      html("td", { class: "actions" },
        run.ready && button("save", { class: "plain small", "aria-label": `Download ${run.name}`, onclick: () => save(run, ui.loadProblem) }, "Download"),
        button("delete", { class: "icon", "aria-label": `Delete ${run.name}`, onclick: () => discard(run) }, "×"),
      ),
    );
  }

  ui.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    ui.start.disabled = true;
    const run = await attemptForm(ui.form, ui.problem, async () => post("runs", await form.request()));
    if (!run) {
      ui.form.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
      return render();
    }
    await select(run);
    ui.stop.focus({ preventScroll: true });
  });
  ui.stop.addEventListener("click", () => attempt(ui.runProblem, () => post(`runs/${current().id}/stop`).then(refresh)));
  ui.save.addEventListener("click", () => save(current(), ui.runProblem));
  ui.load.addEventListener("click", () =>
    pickFiles({ accept: ".safetensors" }, ([file]) => attempt(ui.loadProblem, async () => select(await post("models", file, { name: file.name })))),
  );
  return refresh;
}
