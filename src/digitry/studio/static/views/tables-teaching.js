// Tables: tuning the model on the samples, and its accuracy before and after.

import { about, download, post, sentence } from "../js/api.js";
import { attempt, html } from "../js/dom.js";
import { attemptForm, checkForm } from "../js/forms.js";
import { chosen, fileName, followRuns, isActive, progressOf } from "../js/models.js";
import { percent, plural } from "../js/words.js";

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
    showUse();
  });

  /** The menu alone says which model reads, however it came to be chosen. */
  function showUse() {
    const used = ui.model.value === run?.id;
    Object.assign(ui.use, { textContent: used ? "In use" : "Read with it", ariaDisabled: used });
  }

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
    menu.refresh();
  }

  ui.tune.addEventListener("click", async () => {
    ui.tune.disabled = true;
    await attemptForm(ui.settings, ui.tuneProblem, async () => {
      checkForm(ui.settings);
      await post("review/tune", { model: ui.model.value, samples: samples.value ? samples.valueAsNumber : null });
      await refresh();
      ui.stop.focus();
    });
    ui.tune.disabled = !enough;
  });
  ui.stop.addEventListener("click", () => attempt(ui.tuneProblem, () => post(`runs/${run.id}/stop`).then(refresh)));
  ui.save.addEventListener("click", () => attempt(ui.tuneProblem, () => download(fileName(run.name), `models/${run.id}`)));
  ui.use.addEventListener("click", () => {
    chosen.reader = chosen.pad = run.id;
    attempt(ui.tuneProblem, () => menu.refresh());
  });

  return {
    refresh,
    showUse,
    count(summary) {
      enough = summary.count >= summary.fewest;
      ui.tune.disabled = !enough;
      ui.folder.textContent = summary.folder;
      ui.kept.textContent = plural(summary.count, "sample");
      ui.advice.textContent = enough
        ? "Each number that you answer is a sample. Tuning takes a few minutes, and makes a new model. Some samples are kept aside to test it on."
        : `Each number that you answer is a sample. Tuning needs ${summary.fewest} samples, and does best with a hundred or more.`;
    },
  };
}
