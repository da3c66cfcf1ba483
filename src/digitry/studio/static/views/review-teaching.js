// Review: tuning the model on the corrections, and its accuracy before and after.

import { about, download, post, sentence } from "../js/api.js";
import { attempt, html, showFigures } from "../js/dom.js";
import { chosen, fileName, followRuns, isActive, progressOf } from "../js/models.js";
import { count, percent, plural } from "../js/words.js";

// With fewer samples aside than this, a difference may well be luck.
const TELLING = 30;

function judge({ pictures, before, after }) {
  const verdict = after > before ? "Tuning helped." : after < before ? "Tuning did not help. Check your answers, or add more." : "No change.";
  const caution = pictures < TELLING ? " That is too few to be certain; more answers give a firmer figure." : "";
  return `${verdict} Measured on ${plural(pictures, "sample")} that the tuning never saw.${caution}`;
}

export function teaching(root, ui, menu) {
  const { samples } = ui.settings.elements;
  Object.assign(samples, { min: about.limits.fewest_samples, max: about.limits.samples });
  let [run, enough, known] = [null, false, null];

  const refresh = followRuns(root, (runs) => {
    run = runs.find((each) => each.original);
    const active = Boolean(run) && isActive(run);
    [ui.tuning.hidden, ui.tune.hidden, ui.outcome.hidden] = [!active, active, !run?.aside];
    if (active) [ui.stage.textContent, ui.tuned.value] = progressOf(run);
    ui.stop.disabled = run?.state !== "running";
    if (run?.error) ui.tuneProblem.textContent = sentence(run.error);
    if (run?.aside && known !== run.id) showOutcome();
  });

  function showOutcome() {
    known = run.id;
    const bar = (name) => [
      html("span", {}, name === "before" ? "Before" : "After"),
      html("progress", { class: name, value: run.aside[name], "aria-hidden": "true" }),
      html("b", {}, percent(run.aside[name])),
    ];
    ui.outcomeTitle.textContent = `${run.name}: samples read right`;
    ui.gain.replaceChildren(...bar("before"), ...bar("after"));
    ui.judgement.textContent = judge(run.aside);
    ui.use.textContent = "Read with it";
    menu.refresh();
  }

  ui.tune.addEventListener("click", async () => {
    ui.tune.disabled = true;
    await attempt(ui.tuneProblem, async () => {
      await post("review/tune", { model: ui.model.value, samples: samples.value ? samples.valueAsNumber : null });
      await refresh();
      ui.stop.focus();
    });
    ui.tune.disabled = !enough;
  });
  ui.stop.addEventListener("click", () => post(`runs/${run.id}/stop`).then(refresh));
  ui.save.addEventListener("click", () => download(fileName(run.name), `models/${run.id}`));
  ui.use.addEventListener("click", () => {
    chosen.reader = chosen.pad = run.id;
    ui.use.textContent = "In use";
    return menu.refresh();
  });

  return {
    refresh,
    count(summary) {
      enough = summary.samples >= summary.fewest;
      ui.tune.disabled = !enough;
      ui.folder.textContent = summary.folder;
      showFigures(ui.kept, { "Samples from your answers": count(summary.samples) });
      ui.advice.textContent = enough
        ? "Tuning takes a few minutes, and makes a new model. Some samples are kept aside to test it on."
        : `Tuning needs ${summary.fewest} samples, and does best with a hundred or more.`;
    },
  };
}
