// Review: pages go into a queue, and their unsure cells come up one at a time.

import { about, download, get, objectUrl, post, put, remove } from "../js/api.js";
import { attempt, html, latest, parts, refill } from "../js/dom.js";
import { takePictures } from "../js/files.js";
import { modelMenu } from "../js/models.js";
import { MarkedPicture } from "../js/picture.js";
import { snippet } from "../js/snippet.js";
import { flags, given, keywords, percent, plural, python, shell } from "../js/words.js";
import { teaching } from "./review-teaching.js";

const titleOf = ({ name, page }) => (page ? `${name}, page ${page}` : name);

export function start(root) {
  const ui = parts(root);
  const { line, samples } = ui.settings.elements;
  const picture = new MarkedPicture(ui.picture);
  const showCode = snippet(root);
  const menu = modelMenu(ui.model, "reader", describe);
  const teacher = teaching(root, ui, menu);
  let [doubt, pageShown, busy, folder] = [null, null, false, "corrections"];
  ui.answer.maxLength = about.limits.answer;

  function describe() {
    const reading = given({ min_confidence: line.value && Number(line.value), ...menu.byFile });
    const length = given({ samples: samples.value && samples.valueAsNumber });
    showCode({
      Command: [
        ["digitry table pages/", ...flags(reading), "-o pages.csv"].join(" "),
        ["digitry train --from numbers --data", shell(folder), ...flags(length), "-o tuned.safetensors"].join(" "),
      ].join("\n"),
      Python: `import digitry

table = digitry.read_table(${['"page.jpg"', ...keywords(reading)].join(", ")})
unsure = [cell for row in table.cells for cell in row if not cell.sure]

tuned = digitry.train(${['from_model="numbers"', `data=${python(folder)}`, ...keywords(length)].join(", ")})
print(tuned.recipe["aside"])  # accuracy before and after
tuned.save("tuned.safetensors")`,
    });
  }

  const summarise = latest(async () => {
    const summary = await get("review");
    const { pages } = summary;
    const [doubts, answered] = ["doubts", "answered"].map((name) => pages.reduce((sum, page) => sum + page[name], 0));
    ui.start.hidden = pages.length > 0;
    ui.queue.hidden = ui.stack.hidden = !pages.length;
    ui.again.hidden = !answered;
    ui.left.textContent = doubts > answered ? `${plural(doubts - answered, "cell")} to check` : "All checked";
    ui.progress.value = doubts ? answered / doubts : 1;
    ui.pageCount.textContent = plural(pages.length, "page");
    refill(ui.pages, pages.map((page) => pageRow(page, pages[0])));
    folder = summary.folder;
    teacher.count(summary);
    describe();
  });

  function pageRow(page, first) {
    const open = page.doubts - page.answered;
    const odd = page.columns !== first.columns;
    return html("tr", {},
      html("td", { class: "name" }, titleOf(page)),
      html("td", { class: "number soft" }, `${page.rows} × ${page.columns}`, odd && html("div", { class: "small" }, "other columns")),
      html("td", { class: "number" }, html("span", { class: open ? "badge unsure" : "badge finished" }, open ? `${open} to check` : "checked")),
      html("td", { class: "number" },
        html("button", { class: "icon", "data-key": page.id, "aria-label": `Remove ${titleOf(page)}`, onclick: () => takeOut(`/${page.id}`, titleOf(page)) }, "×")),
    );
  }

  async function takeOut(path, what) {
    if (!confirm(`Remove ${what} from the queue? The samples from your answers are kept.`)) return;
    await remove(`review/pages${path}`);
    await go(() => get("review/next", { after: (doubt?.id ?? 1) - 1 }));
  }

  async function show(next) {
    if (next && next.page_id !== pageShown) {
      picture.show(await objectUrl(`review/pages/${next.page_id}`), next.width, next.height, "The page, with the cell marked");
      pageShown = next.page_id;
    }
    doubt = next;
    [ui.doubt.hidden, ui.done.hidden] = [!doubt, Boolean(doubt)];
    ui.where.textContent = doubt ? `${titleOf(doubt)} · row ${doubt.row + 1}, column ${doubt.column + 1}` : "";
    if (!doubt) return;
    picture.mark([{ box: doubt.box, kind: "unsure current" }]);
    ui.crop.src = doubt.crop;
    const guess = doubt.guess ? `The network guesses ${doubt.guess}, at ${percent(doubt.confidence)}.` : "The network reads no number.";
    ui.question.textContent = doubt.answer === null ? `What does it say? ${guess}` : "You have answered this one. Change it if need be.";
    ui.answer.value = doubt.answer ?? doubt.guess;
  }

  /** Move to the cell that `find` gives. A second key press meanwhile would answer a cell that nobody has seen. */
  async function go(find) {
    if (busy) return;
    ui.form.ariaBusy = busy = true;
    await attempt(ui.problem, async () => show(await find()));
    ui.form.ariaBusy = busy = false;
    if (doubt) ui.queue.hidden = false;
    (doubt ? ui.answer : ui.done).focus({ preventScroll: true });
    if (doubt) ui.answer.select();
    await summarise();
  }

  const skip = () => go(() => get("review/next", { after: doubt.id }));
  const back = () => go(async () => (await get("review/previous", { before: doubt?.id })) ?? doubt);

  ui.form.addEventListener("submit", (event) => {
    event.preventDefault();
    go(async () => {
      const text = ui.answer.value;
      const { unknown } = await put(`review/cells/${doubt.id}`, { text });
      ui.note.textContent = unknown && `“${text}” is in the table, but is not kept as a sample: the model does not know “${unknown}”.`;
      return get("review/next", { after: doubt.id });
    });
  });
  ui.answer.addEventListener("keydown", (event) => {
    const move = { ArrowDown: skip, ArrowUp: back }[event.key];
    if (move || (event.key === "Enter" && event.repeat)) event.preventDefault();
    move?.();
  });
  ui.skip.addEventListener("click", skip);
  ui.back.addEventListener("click", back);
  ui.again.addEventListener("click", back);
  ui.clear.addEventListener("click", () => takeOut("", "every page"));
  ui.settings.addEventListener("change", describe);
  ui.settings.addEventListener("submit", (event) => event.preventDefault());
  for (const format of ["csv", "xlsx"]) {
    ui[format].addEventListener("click", () => download(`pages.${format}`, "review/export", { query: { format } }));
  }

  const waiting = [];
  const upload = latest(async () => {
    const problems = [];
    for (; waiting.length; waiting.shift()) {
      const [file] = waiting;
      ui.uploading.textContent = `Reading ${file.name}…${waiting.length > 1 ? ` ${waiting.length - 1} more to come.` : ""}`;
      try {
        const { known, empty } = await post("review/pages", file, { name: file.name, model: ui.model.value, min_confidence: line.value });
        if (known.length) problems.push(`${file.name}: ${known[0] ? plural(known.length, "page") : "it is"} in the queue already.`);
        if (empty.length) problems.push(`${file.name}: no table was found on page ${empty.join(", ")}.`);
      } catch (error) {
        problems.push(error.message.toLowerCase().includes(file.name.toLowerCase()) ? error.message : `${file.name}: ${error.message}`);
      }
      ui.uploadProblem.textContent = problems.join("\n");
      await (doubt ? summarise() : go(() => get("review/next"))).catch(() => {});
    }
    ui.uploading.textContent = "";
  });
  const take = (files) => {
    waiting.push(...files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })));
    upload();
  };
  takePictures(root, take, { multiple: true });
  addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

  return () => Promise.all([menu.refresh(), teacher.refresh(), doubt ? summarise() : go(() => get("review/next"))]);
}
