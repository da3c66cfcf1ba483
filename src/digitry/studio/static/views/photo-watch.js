// Photo: the settings file that lets `digitry watch` read a meter as the page does.

import { save } from "../js/api.js";
import { attemptForm, checkForm, valueOf } from "../js/forms.js";
import { given } from "../js/words.js";

const NAME = "meter.toml";

/** JSON's strings, numbers and lists are TOML's too, but for one control character. */
const literal = (value) => (Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value).replaceAll("\x7f", "\\u007f"));
const lines = (options) => Object.entries(given(options)).map(([key, value]) => `${key} = ${literal(value)}\n`).join("");

/**
 * Returns `show(options, picture)`: the options of `read`, or null while they give no reading, and the picture's file.
 * `read` brings those up to date.
 */
export function watchSettings(ui, read) {
  const fields = ui.watchForm.elements;
  let [reading, picture] = [null, null];

  function text() {
    const [deviceClass, unit] = valueOf(fields.measure).split(" ");
    const named = (...names) => Object.fromEntries(names.map((name) => [name, valueOf(fields[name])]));
    const reference = valueOf(fields.reference) && picture.name;
    const watch = { ...named("source"), reference, ...named("every", "counter", "max-rate", "output", "mqtt", "name"), unit, "device-class": deviceClass };
    return `${lines(reading)}\n[watch]\n${lines(watch)}`;
  }

  function describe() {
    fields["max-rate"].disabled = !fields.counter.checked;
    fields.reference.disabled = !picture;
    ui.saveReference.hidden = !valueOf(fields.reference);
    ui.saveSettings.disabled = !reading;
    ui.settings.textContent = reading ? text() : "# The settings appear once the marked parts have been read.";
    ui.watchCommand.textContent = `digitry watch ${valueOf(fields.source) ? "" : "CAMERA "}--settings ${NAME}`;
    ui.modelNote.textContent = reading?.model ? `Download ${reading.model} in the Train view, and put it beside the settings.` : "";
  }

  ui.watchForm.addEventListener("input", describe);
  ui.watchForm.addEventListener("submit", (event) => {
    event.preventDefault();
    attemptForm(ui.watchForm, ui.watchProblem, async () => {
      checkForm(ui.watchForm);
      await read();
      if (!reading) throw new Error("The marked parts were not read, so there are no settings to save.");
      save(NAME, new Blob([text()], { type: "application/toml" }));
    });
  });
  ui.saveReference.addEventListener("click", () => save(picture.name, picture));
  return (...next) => {
    [reading, picture] = next;
    describe();
  };
}
