// Train: the list of fonts that have an alphabet. What is chosen in it outlasts a change of alphabet.

import { post } from "../js/api.js";
import { html, latest } from "../js/dom.js";
import { faultIn } from "../js/forms.js";
import { canvasOf, unpack } from "../js/raster.js";

export function fontList(ui, alphabetField, onChange) {
  let [fonts, listedFor] = [[], null];
  /** The ids of the chosen fonts, those that lack this alphabet too. Null stands for all. */
  let chosen = null;
  const ticked = () => chosen && fonts.filter((font) => chosen.has(font.id));

  function show() {
    const filter = ui.fontFilter.value.toLowerCase();
    for (const font of fonts) [font.box.checked, font.label.hidden] = [!chosen || chosen.has(font.id), !font.name.toLowerCase().includes(filter)];
    const lacking = chosen ? chosen.size - ticked().length : 0;
    const share = `Fonts: ${chosen ? `${ticked().length} of` : "all"} ${fonts.length}`;
    ui.fontSummary.textContent = lacking ? `${share} (${lacking} more chosen, without this alphabet)` : share;
  }

  function tick(some, wanted) {
    chosen ??= new Set(fonts.map((font) => font.id));
    for (const { id } of some) chosen[wanted ? "add" : "delete"](id);
    if (chosen.size === fonts.length && ticked().length === fonts.length) chosen = null;
    show();
    onChange();
  }

  function tickShown(wanted) {
    if (!ui.fontFilter.value) chosen = new Set();
    tick(fonts.filter((font) => !font.label.hidden), wanted);
  }

  const refresh = latest(async () => {
    const alphabet = alphabetField.value;
    if (alphabet === listedFor) return;
    [fonts, listedFor] = [await post("fonts", { alphabet }), alphabet];
    for (const font of fonts) {
      font.box = html("input", { type: "checkbox", onchange: () => tick([font], font.box.checked) });
      font.label = html("label", { class: "check", title: font.name }, font.box, html("span", {}, font.name), canvasOf(unpack(font.specimen)[0]));
    }
    ui.fontList.replaceChildren(...fonts.map((font) => font.label));
    show();
  });

  ui.fontFilter.addEventListener("input", show);
  ui.allFonts.addEventListener("click", () => tickShown(true));
  ui.noFonts.addEventListener("click", () => tickShown(false));
  return {
    /** For a command. Undefined stands for all. */
    paths: () => ticked()?.map((font) => font.path),
    /** For a request, once the fonts of the alphabet are known. */
    async ids() {
      await refresh();
      if (ticked()?.length === 0) throw faultIn(ui.fontFilter, chosen.size ? "None of the chosen fonts has this alphabet. Choose others." : "Choose at least one font.");
      return ticked()?.map((font) => font.id);
    },
  };
}
