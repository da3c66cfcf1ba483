// Read: the numbers in a photo, and the box that makes a --crop option.

import { html, parts } from "../js/dom.js";
import { ReadingDesk } from "../js/reading-desk.js";
import { showVerdict } from "../js/sketching.js";
import { copyText, snippet } from "../js/snippet.js";
import { placeOf } from "../js/surface.js";
import { flags, plural } from "../js/words.js";

const LEAST_DRAG = 0.01;

export function start(root) {
  const ui = parts(root);
  const { crop, pattern, decimals, min, max, largest, single } = ui.form.elements;
  const showCode = snippet(root);
  let numbers = [];

  const desk = new ReadingDesk(root, ui, {
    route: "read",
    options: () => ({
      crop: crop.value.trim(),
      pattern: pattern.value.trim(),
      decimals: decimals.value && decimals.valueAsNumber,
      min: min.value && min.valueAsNumber,
      max: max.value && max.valueAsNumber,
      largest: largest.checked || null,
      single: single.checked || null,
    }),
    onFile: () => ui.form.querySelectorAll("input").forEach((input) => Object.assign(input, { value: "", checked: false })),
    onChange() {
      ui.option.hidden = !crop.value.trim();
      ui.flag.textContent = flags({ crop: crop.value.trim() });
      showCode(desk.versions("meter.jpg", "read", "text"));
    },
    onResult(result) {
      numbers = result?.numbers.filter((number) => number.text) ?? [];
      const heading = numbers.length ? plural(numbers.length, "number") : "No number was found";
      ui.heading.textContent = result ? heading : ui.problem.textContent ? "Not read" : "Reading…";
      ui.numbers.replaceChildren(...numbers.map(row));
      mark();
    },
  });

  function row(number) {
    const badge = html("span");
    showVerdict(badge, number);
    return html("tr", {}, html("td", { class: "found name" }, number.text), html("td", { class: "number" }, badge));
  }

  function mark() {
    const marks = numbers.map(({ box, sure, text }) => ({ box, kind: sure ? "" : "unsure", tag: sure ? text : `${text}?` }));
    const [x, y, width, height] = crop.value.match(/(-?\d+),(-?\d+),(\d+),(\d+)/)?.slice(1).map(Number) ?? [];
    if (height) marks.push({ kind: "crop", box: [[x, y], [x + width, y], [x + width, y + height], [x, y + height]] });
    desk.picture.mark(marks);
  }

  let drag = null;
  ui.picture.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    drag = { from: placeOf(event, ui.picture), before: crop.value };
    ui.picture.setPointerCapture(event.pointerId);
  });
  ui.picture.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const ends = placeOf(event, ui.picture).map((share, axis) => [share, drag.from[axis]].sort((a, b) => a - b));
    const size = [desk.picture.width, desk.picture.height];
    const [[left, right], [top, bottom]] = ends.map((pair, axis) => pair.map((share) => Math.round(share * size[axis])));
    const large = ends.every(([low, high]) => high - low > LEAST_DRAG) && right > left && bottom > top;
    crop.value = large ? [left, top, right - left, bottom - top].join() : drag.before;
    mark();
  });
  ui.picture.addEventListener("lostpointercapture", () => {
    if (crop.value !== drag?.before) desk.read();
    drag = null;
  });

  ui.form.addEventListener("change", (event) => event.target !== ui.model && desk.read());
  ui.copy.addEventListener("click", () => copyText(ui.flag, ui.copy));
  ui.whole.addEventListener("click", () => {
    crop.value = "";
    desk.read();
  });
  return () => desk.menu.refresh();
}
