// Choosing a model, and following the runs that make them.

import { get } from "./api.js";
import { html, isShown, latest, pause } from "./dom.js";

const POLL = 600;
const KINDS = { reader: "Whole numbers", classifier: "One character" };

/** The model last chosen in each kind of menu. One view can choose for another, and a reload keeps the choice. */
export const chosen = localStorage;

export const fileName = (name) =>
  name.endsWith(".safetensors") ? name : `${name.toLowerCase().replaceAll(" ", "-")}.safetensors`;

export const isActive = (run) => ["running", "stopping"].includes(run.state);

/** `use` is "pad" for a menu of every model, and "reader" for one of number readers. */
export function modelMenu(select, use, onChange) {
  let models = [];
  select.addEventListener("change", () => {
    chosen[use] = select.value;
    onChange();
  });
  return {
    get model() {
      return models.find((model) => model.id === select.value);
    },
    /** The options that name the model: by file for commands, and by id for the API. */
    get byFile() {
      return !this.model || this.model.id in { numbers: 1, digits: 1 } ? {} : { model: fileName(this.model.name) };
    },
    get byId() {
      return !this.model || this.model.default ? {} : { model: this.model.id };
    },
    async refresh() {
      const before = select.value;
      models = (await get("models")).filter((model) => use === "pad" || model.kind === use);
      const group = ([kind, label]) =>
        html("optgroup", { label }, models.filter((model) => model.kind === kind).map((model) => html("option", { value: model.id }, model.name)));
      select.replaceChildren(...Object.entries(KINDS).map(group).filter((options) => options.children.length));
      const wanted = models.find((model) => model.id === chosen[use]) ?? models.find((model) => model.default && model.kind === "reader");
      select.value = wanted.id;
      if (select.value !== before) onChange();
    },
  };
}

/** Returns a function that fetches the runs for `show`, and goes on doing so while one is active. */
export function followRuns(root, show) {
  let [runs, waiting] = [[], false];
  const refresh = latest(async () => {
    try {
      runs = await get("runs");
      show(runs);
    } finally {
      if (runs.some(isActive) && !waiting) later();
    }
  });
  async function later() {
    waiting = true;
    await pause(POLL);
    waiting = false;
    if (isShown(root)) await refresh();
  }
  return refresh;
}

/** What an active run is doing, in words, and how far it has come. */
export function progressOf({ state, records, rounds }) {
  const share = records.length / (rounds ?? 1);
  if (state === "stopping") return ["Finishing this round, then saving…", share];
  if (!records.length) return ["Drawing the first samples…", 0];
  return [share < 1 ? `Round ${records.length} of ${rounds}` : "Saving and measuring…", share];
}
