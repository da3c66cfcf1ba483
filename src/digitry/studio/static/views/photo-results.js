// Photo: a reading as a list, as text, and as marks on the picture.

import { html } from "../js/dom.js";
import { showVerdict } from "../js/sketching.js";
import { plural } from "../js/words.js";

const numbersOf = (result) => result?.numbers.filter((number) => number.text) ?? [];

const markOf = ({ box, sure }, text) => ({ box, kind: sure ? "" : "unsure", tag: sure ? text : `${text}?` });

/** The numbers come first, in the order of the list. */
export function marksOf(result) {
  const numbers = numbersOf(result);
  // A meter's value is not that of any one box.
  if (result?.dials) return result.dials.map((dial) => markOf(dial, dial.text));
  const boxes = new Set(numbers.map(({ box }) => `${box}`));
  const words = (result?.words ?? []).filter(({ box }) => !boxes.has(`${box}`));
  return [...numbers.map((number) => markOf(number, number.text)), ...words.map(({ box }) => ({ box, kind: "word" }))];
}

function row(number) {
  const badge = html("span");
  showVerdict(badge, number);
  return html("tr", {},
    html("td", { class: "name" },
      number.label && html("div", { class: "caption soft small" }, number.label),
      html("span", { class: "found" }, number.text),
      number.unit && html("span", { class: "unit" }, number.unit)),
    html("td", { class: "number" }, badge),
  );
}

/** `missing` says why there is no result. */
export function showResult(ui, result, missing, isMeter) {
  const numbers = numbersOf(result);
  const found = isMeter ? "The meter shows" : plural(numbers.length, "number");
  ui.heading.textContent = !result ? missing : numbers.length ? found : "No number was found";
  ui.numbers.replaceChildren(...numbers.map(row));
  ui.numbers.classList.toggle("joined", isMeter);
  ui.text.hidden = !result?.words?.length;
  ui.words.textContent = ui.text.hidden ? "" : result.text;
}
