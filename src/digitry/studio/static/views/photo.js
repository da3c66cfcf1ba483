// Read: the numbers or the words of a photo, and a meter's set-up. The form holds all that is asked of the reader.

import { post } from "../js/api.js";
import { attempt, html, latest, parts, range } from "../js/dom.js";
import { inMemory, takePictures } from "../js/files.js";
import { attemptForm, checkForm, valueOf } from "../js/forms.js";
import { modelMenu } from "../js/models.js";
import { MarkedPicture } from "../js/picture.js";
import { copyText, snippet } from "../js/snippet.js";
import { flags, given } from "../js/words.js";
import { cornersOf, dragBoxes, turnedAlong } from "./photo-boxes.js";
import { versions } from "./photo-code.js";
import { dialList } from "./photo-dials.js";
import { marksOf, showResult } from "./photo-results.js";
import { watchSettings } from "./photo-watch.js";

const EXAMPLES = { numbers: "meter.jpg", words: "receipt.jpg", meter: "water.jpg" };
const OPTIONS = ["crop", "label", "pattern", "decimals", "min", "max", "largest", "single", "scale"];

export function start(root) {
  const ui = parts(root);
  const fields = ui.form.elements;
  const showCode = snippet(root);
  const showSettings = watchSettings(ui, () => read());
  const picture = new MarkedPicture(ui.picture);
  const dials = dialList(ui.dials, () => read());
  const menu = modelMenu(ui.model, "reader", () => read());
  /** What is on show: a `file`, and its `page` if it has several. */
  let shown = {};
  let [wanted, result, angle, armed, outlines] = [null, null, 0, null, []];
  const mode = () => ui.mode.querySelector(":checked").value;
  const isMeter = () => mode() === "meter";

  function options() {
    const set = given(Object.fromEntries(OPTIONS.map((name) => [name, valueOf(fields[name])])));
    if (!isMeter()) return given({ rotate: angle || "", words: mode() === "words" || "", ...set });
    // As `watch` reads a counter: turned only as it is told, and with one number in the box.
    return { rotate: angle, ...set, ...(dials.values().length ? { dial: dials.values() } : { largest: true }) };
  }

  /** Show the fields that count, and no others. */
  function arrange() {
    for (const part of root.querySelectorAll("[data-modes]")) {
      part.hidden = !part.dataset.modes.includes(mode());
      for (const field of part.querySelectorAll("input")) field.disabled = part.hidden;
    }
    fields.pattern.disabled = fields.decimals.disabled = isMeter() && !valueOf(fields.crop);
    fields.scale.disabled ||= !dials.values().length;
    ui.example.dataset.take = EXAMPLES[mode()];
    ui.watchForm.hidden = !isMeter() || !shown.file;
    ui.option.hidden = isMeter() || !valueOf(fields.crop);
    ui.flag.textContent = flags(given({ rotate: angle || "", crop: valueOf(fields.crop) })).join(" ");
    showCode(versions(shown.file?.name ?? EXAMPLES[mode()], shown.page, options(), menu));
  }

  function mark(dragged) {
    const boxes = [fields.crop.value, ...(isMeter() ? dials.values() : []), dragged ?? ""].map(cornersOf).filter(Boolean);
    outlines = picture.mark([...marksOf(result), ...boxes.map((box) => ({ box, kind: "crop" }))]);
  }

  function present(next, missing, asked) {
    result = next;
    showResult(ui, result, missing, isMeter());
    dials.show(result?.dials ?? []);
    showSettings(result && isMeter() ? { ...asked, ...menu.byFile } : null, shown.page ? null : shown.file);
    mark();
  }

  /** The server draws the picture, so that it stands as the reader sees it. One that is refused changes nothing. */
  async function open({ file, page }) {
    const { url, width, height, pages } = await post("preview", file, { page });
    if (file !== shown.file) {
      // Another frame of the same camera keeps a meter's boxes.
      if (!isMeter() || `${picture.upright}` !== `${[width, height]}`) reset();
      ui.page.replaceChildren(...range(pages).map((n) => html("option", { value: n + 1 }, `Page ${n + 1} of ${pages}`)));
    }
    shown = { file, page: pages > 1 ? page : null };
    ui.name.textContent = file.name;
    [ui.page.hidden, ui.start.hidden, ui.desk.hidden] = [pages < 2, true, false];
    ui.bar.after(ui.problem);
    picture.show(url, width, height, file.name);
    picture.turn(angle);
    present(null, "Reading…");
  }

  function reset() {
    for (const field of ui.form.querySelectorAll("input")) Object.assign(field, { value: "", checked: false });
    dials.clear();
    angle = ui.angle.value = ui.slant.value = 0;
  }

  const read = latest(async () => {
    const opening = wanted;
    wanted = null;
    ui.results.ariaBusy = ui.start.ariaBusy = true;
    if (opening) await attempt(ui.problem, () => open(opening));
    ui.page.value = shown.page ?? 1;
    arrange();
    const asked = options();
    const ready = shown.file && (!isMeter() || asked.crop || asked.dial);
    const answer = await attemptForm(ui.form, ui.readProblem, () => {
      checkForm(ui.form);
      return ready ? post("read", shown.file, { ...asked, page: shown.page, model: ui.model.value }) : null;
    });
    ui.results.ariaBusy = ui.start.ariaBusy = false;
    present(answer, ready ? "Not read" : "Mark the counter or a dial", asked);
  });

  function turn(degrees) {
    const next = +(degrees - 360 * Math.ceil(degrees / 360 - 0.5)).toFixed(2);
    for (const field of [fields.crop, ...dials.fields()]) field.value = turnedAlong(field.value, picture.upright, angle, next);
    angle = ui.angle.value = ui.slant.value = next;
    picture.turn(angle);
    present(null, "Reading…");
    read();
  }

  /** The next box is of this kind, and a finger draws it. */
  function arm(kind) {
    armed = kind;
    ui.picture.classList.toggle("armed", Boolean(kind));
    for (const button of ui.tools.querySelectorAll("[data-box]")) button.ariaPressed = button.dataset.box === kind;
    if (kind) ui.picture.scrollIntoView({ block: "nearest" });
  }

  dragBoxes(picture, {
    show: mark,
    finish(box) {
      if (!box) return mark();
      const kind = armed ?? (isMeter() && (fields.crop.value || dials.values().length) ? "dial" : "crop");
      if (kind === "dial") dials.add(box);
      else fields.crop.value = box;
      arm(null);
      mark();
      read();
    },
  });

  takePictures(root, async ([file]) => {
    wanted = { file: await inMemory(file), page: 1 };
    await read();
  }, { problem: ui.problem });
  ui.page.addEventListener("change", () => {
    wanted = { file: shown.file, page: Number(ui.page.value) };
    read();
  });
  ui.mode.addEventListener("change", () => {
    arm(null);
    present(null, "Reading…");
    arrange();
    read();
  });
  ui.tools.addEventListener("click", ({ target: { dataset } }) => dataset.box && arm(armed === dataset.box ? null : dataset.box));
  ui.left.addEventListener("click", () => turn(angle - 90));
  ui.right.addEventListener("click", () => turn(angle + 90));
  ui.slant.addEventListener("input", () => picture.turn((ui.angle.value = ui.slant.valueAsNumber)));
  for (const input of [ui.slant, ui.angle]) input.addEventListener("change", () => turn(input.valueAsNumber || 0));
  ui.form.addEventListener("change", (event) => event.target !== ui.model && read());
  ui.copy.addEventListener("click", () => copyText(ui.flag, ui.copy));
  ui.whole.addEventListener("click", () => {
    fields.crop.value = "";
    read();
  });
  for (const type of ["pointerover", "pointerleave"]) {
    ui.numbers.addEventListener(type, ({ target }) =>
      outlines.forEach((outline, n) => outline.classList.toggle("current", !isMeter() && n === target.closest("tr")?.sectionRowIndex)));
  }
  arrange();
  return () => menu.refresh();
}
