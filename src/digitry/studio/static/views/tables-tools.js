// Tables: the commands that change rows, columns and pages, and undoing them.

import { download, post, remove } from "../js/api.js";
import { attempt, isShown } from "../js/dom.js";
import { attemptForm, faultIn } from "../js/forms.js";
import { plural } from "../js/words.js";

/** A limit as people type it. A comma before three digits could mean two things. */
function limit(field) {
  const text = field.value.trim().replace("−", "-");
  const ambiguous = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  const value = text ? Number(text.replace(",", ".")) : null;
  if (!ambiguous && Number.isFinite(value ?? 0)) return value;
  throw faultIn(field, `Write “${text}” as a plain number, such as 1200 or 1.2.`);
}

export function takeCommands(root, ui, desk) {
  const form = ui.columnForm.elements;

  /** A second press while the first is under way would act on a table that nobody has seen. */
  const command = (place, job) => desk.held || desk.act(() => desk.hold(place, job));

  async function edit(change, { table, row, column } = desk.cursor) {
    desk.cursor = { table, row, column };
    const reply = await post(`review/pages/${desk.page.id}/edits`, { ...desk.cursor, key: desk.cell.key, model: ui.model.value, ...change });
    desk.take(reply);
    await desk.summarise();
    const others = desk.pages.reduce((sum, page) => sum + page.tables, 0) - (change.action === "discard" ? 0 : reply.tables);
    const left = others > 0 ? ` ${plural(others, "table")} of another size ${others > 1 ? "were" : "was"} left as before.` : "";
    ui.edited.textContent = change.everywhere ? `Done in ${plural(reply.tables, "table")}.${left}` : "";
  }

  for (const button of ui.tools.querySelectorAll("[data-action]")) {
    button.addEventListener("click", () => {
      desk.focus();
      command(ui.editProblem, () => edit({ ...button.dataset, part: undefined, rows: headingRows(), everywhere: ui.everywhere.checked }));
    });
  }

  /** In a heading, the button ends the headings above the row. In the body, it extends them to it. */
  const headingRows = () => desk.cursor.row + (desk.cursor.row >= desk.table.header_rows);

  function describe(place) {
    if (desk.held) return;
    desk.act(() => desk.select(place));
    const column = desk.table.columns[place.column];
    for (const name of ["name", "pattern", "minimum", "maximum"]) Object.assign(form[name], { value: column[name] ?? "", ariaInvalid: null });
    ui.columnForm.querySelector(".fault")?.remove();
    form.everywhere.checked = ui.everywhere.checked;
    ui.columnTitle.textContent = `Column ${place.column + 1}`;
    ui.columnProblem.textContent = "";
    ui.columnDialog.showModal();
  }

  ui.describe.addEventListener("click", () => describe(desk.cursor));
  ui.columnCancel.addEventListener("click", () => ui.columnDialog.close());
  ui.columnDialog.addEventListener("close", () => {
    desk.focus();
    if (ui.columnProblem.textContent) desk.refresh(); // Another tab may have been the cause.
  });
  ui.columnForm.addEventListener("submit", (event) => {
    event.preventDefault();
    command(ui.columnProblem, () => attemptForm(ui.columnForm, ui.columnProblem, async () => {
      const rule = { pattern: form.pattern.value.trim() || null, minimum: limit(form.minimum), maximum: limit(form.maximum) };
      await edit({ action: "describe", name: form.name.value, ...rule, everywhere: form.everywhere.checked });
      ui.columnDialog.close();
    }));
  });

  /** Open the page with this id or, if it has gone, the one that has taken its place. */
  async function settle(id, place) {
    const index = desk.pages.findIndex((page) => page.id === desk.page?.id);
    await desk.summarise();
    const wanted = desk.pages.find((page) => page.id === id);
    const page = wanted ?? desk.pages[index] ?? desk.pages.at(-1);
    if (page) await desk.open(page.id, wanted && place);
  }

  const reverse = (name) => desk.act(() => desk.hold(ui.problem, async () => {
    if (!desk.steps[name]) return;
    const { step } = await post(`review/${name}/${desk.steps[name].id}`);
    const [page, table, row, column] = step.place ?? [];
    await (step.place ? settle(page, { table, row, column }) : desk.summarise());
    ui.edited.textContent = `${name === "undo" ? "Undid" : "Redid"} ${step.label}.`;
    if (step.place) desk.focus();
  }));
  for (const name of ["undo", "redo"]) ui[name].addEventListener("click", () => reverse(name));
  ui.undoing.addEventListener("click", () => reverse("undo"));
  addEventListener("keydown", (event) => {
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
    const ownHistory = event.target !== ui.answer && event.target.matches?.("input:not([type=checkbox])");
    if (!name || !(event.ctrlKey || event.metaKey) || event.altKey || ownHistory || !isShown(root) || ui.columnDialog.open) return;
    event.preventDefault();
    reverse(name);
  });

  const takeOut = (path) => command(ui.problem, async () => {
    await remove(path);
    await settle();
    if (!desk.page) ui.undo.focus();
  });
  ui.remove.addEventListener("click", () => takeOut(`review/pages/${desk.page.id}`));
  ui.clear.addEventListener("click", () => confirm("Remove every page from the desk? The samples from your answers are kept.") && takeOut("review/pages"));

  for (const format of ["csv", "xlsx"]) {
    ui[format].addEventListener("click", () => desk.act(() => attempt(ui.problem, async () => {
      ui[format].ariaBusy = true;
      const stem = desk.pages.length === 1 ? desk.pages[0].title.replace(/\.\w+$/, "") : "tables";
      await desk.outbox.emptied().then(() => download(`${stem}.${format}`, "review/export", { query: { format } })).finally(() => (ui[format].ariaBusy = false));
    })));
  }

  return {
    describe,
    accept: (place) => command(ui.editProblem, () => edit({ action: "accept" }, place).then(() => desk.focus())),
    /** Call it when the cursor has moved. */
    follow() {
      const { cell, cursor: { row, column }, table } = desk;
      ui.rowLabel.textContent = `Row ${row + 1}`;
      ui.columnLabel.textContent = `Column ${column + 1}`;
      ui.head.textContent = row < table.header_rows ? "Not a heading" : "Make heading";
      ui.head.title = row < table.header_rows ? "This row and those below it are the body" : "This row and those above it are headings";
      ui.unmerge.hidden = cell.row_span * cell.column_span === 1;
      for (const join of ui.tools.querySelectorAll("[data-action=join]")) {
        join.disabled = join.dataset.what === "row" ? row + 1 === table.shape[0] : column + 1 === table.shape[1];
      }
    },
  };
}
