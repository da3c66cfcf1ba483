// Tables: what is on the desk, where the cursor is, and the order in which things happen.
//
// An answer shows at once and is saved behind the typing. Whatever must wait for the server, such as turning the
// page, holds the desk; keys that are pressed meanwhile are kept, and take effect in their order afterwards.

import { about, get, objectUrl } from "../js/api.js";
import { clamp, html, latest, showProblem } from "../js/dom.js";
import { percent, plural } from "../js/words.js";
import { covers, Grid, isDoubtful } from "./tables-grid.js";
import { Outbox } from "./tables-outbox.js";
import { PageList } from "./tables-pages.js";
import { Viewer } from "./tables-viewer.js";

const LONG = 12; // A longer text is shown in smaller type.
const TO_READ = 8000;
const QUIET = 700; // The list is fetched anew when nothing has been saved for this long.

export const placeName = ({ row, column }) => `Row ${row + 1}, column ${column + 1}`;

async function pictureOf(id) {
  const image = html("img", { src: await objectUrl(`review/pages/${id}/picture`) });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  // A damaged picture must not keep anyone from its table.
  return createImageBitmap(image).catch(() => null).finally(() => URL.revokeObjectURL(image.src));
}

export class Desk {
  pages = [];
  page = null;
  cursor = { table: 0, row: 0, column: 0 };
  steps = {};
  /** Counts what the person has done, so that an answer of the server's from before it is known to be old. */
  deeds = 0;
  held = false;
  /** Whether the field has been typed in since it was last filled. */
  dirty = false;
  #seen = "";
  #backlog = [];
  #quiet;

  constructor(ui, { onSummary, onCursor, onColumn, onAccept }) {
    Object.assign(this, { ui, onSummary, onCursor });
    const onChoose = (place) => this.act(() => this.select(place, { focus: true }));
    this.grid = new Grid(ui.grid, { onChoose, onColumn, onAccept });
    this.viewer = new Viewer(ui.picture, ui.cutOut, onChoose);
    this.list = new PageList(ui.pages, (id) => this.act(() => this.turnTo(id)));
    this.outbox = new Outbox({
      onSaved: (item, reply) => this.#saved(item, reply),
      onRefused: (item, error) => this.#refused(item, error),
      onChange: () => this.#showSaving(),
      beforeClosing: () => this.act(),
    });
    ui.answer.maxLength = about.limits.answer;
    ui.answer.addEventListener("input", () => {
      this.dirty = true;
      this.deeds += 1;
      if (!this.held) this.grid.paint(this.cell, ui.answer.value);
      this.#showSaving();
    });
  }

  get table() {
    return this.page?.tables[this.cursor.table];
  }

  get cell() {
    return this.table?.cells.find((cell) => covers(cell, this.cursor));
  }

  /** Save what has been typed, or with `confirm` a doubtful cell as it stands, and then do `next`. */
  act(next, confirm = false) {
    const typed = this.dirty ? this.ui.answer.value : null;
    this.dirty = false;
    if (next || typed !== null) this.deeds += 1;
    if (!this.held) return this.#perform({ typed, next, confirm });
    this.ui.answer.value = "";
    // Nobody has seen the cell that is to come, so it cannot be confirmed.
    if (typed !== null || !confirm) this.#backlog.push({ typed, next, confirm });
  }

  #perform({ typed, next, confirm }) {
    const { cell } = this;
    if (!cell && typed) this.remark(`“${typed}” was not saved: ${this.page?.title ?? "the desk"} has no table.`);
    const changed = cell && typed !== null && (typed.trim() !== this.#seen || isDoubtful(cell));
    if (changed || (cell && confirm && isDoubtful(cell))) this.answer([[cell, typed ?? this.#seen, this.#seen]]);
    else if (cell) this.grid.paint(cell);
    this.#showSaving();
    next?.();
  }

  /** Each entry is a cell, its new text and, if not its present one, the text that the person saw. */
  answer(entries) {
    const answers = entries.map(([cell, text, was = cell.text]) => ({ key: cell.key, text: text.trim(), was }));
    this.outbox.add({ page: this.page.id, answers, title: this.page.title, where: placeName(entries[0][0]) });
    this.#overlay();
    entries.forEach(([cell]) => this.grid.paint(cell));
    this.#seen = this.cell.text;
    this.#tally();
  }

  /** Do a `job` that waits for the server. If it fails, `place` says why. */
  async hold(place, job) {
    const { ui } = this;
    this.held = true;
    ui.grid.ariaBusy = true;
    ui.answer.value = ui.problem.textContent = place.textContent = "";
    try {
      await this.outbox.emptied();
      await job();
    } catch (error) {
      // What was typed ahead was meant for a cell that has not come.
      const lost = [...this.#backlog.splice(0).map(({ typed }) => typed), this.dirty && ui.answer.value].filter(Boolean);
      showProblem(place, { message: error.message + (lost.length ? ` What you typed meanwhile was not saved: ${lost.join(", ")}.` : "") });
      this.dirty = false;
      if (error.status === 409) this.#refreshSoon(0);
    }
    this.held = false;
    ui.grid.ariaBusy = false;
    this.#seen = this.cell?.text;
    this.select(this.cursor);
    const typing = this.dirty;
    while (this.#backlog.length && !this.held) {
      this.#seen = this.cell?.text;
      const { value } = ui.answer;
      this.#perform(this.#backlog.shift());
      if (typing) ui.answer.value = value;
    }
    if (typing) this.#seen = this.cell?.text;
  }

  /** Within a `hold`: show a page, at a place or at the one that a function finds in it. */
  async open(id, where = firstDoubtful) {
    const another = id !== this.page?.id;
    const pictured = another && this.pages.find((page) => page.id === id)?.pictured;
    const [reply, bitmap] = await Promise.all([get(`review/pages/${id}`), pictured ? pictureOf(id) : null]);
    this.ui.bench.hidden = false;
    this.page = reply.page;
    this.ui.bench.classList.toggle("bare", !reply.page.tables.length);
    if (another) {
      this.viewer.open(reply.page, bitmap);
      this.ui.grid.scrollTo(0, 0);
      this.ui.edited.textContent = this.ui.editProblem.textContent = "";
    }
    this.cursor = typeof where === "function" ? where(reply.page) : where;
    this.take(reply);
    this.list.mark(id);
    sessionStorage.page = id;
  }

  turnTo(id, where) {
    return this.hold(this.ui.problem, async () => {
      await this.open(id, where);
      this.focus();
    });
  }

  /** The server's word on the open page, with the answers that it has yet to get laid over it. */
  take({ page, steps }) {
    this.showSteps(steps);
    if (page.id !== this.page?.id) return;
    const key = !this.held && this.cell?.key;
    this.page = page;
    this.#overlay();
    // Another tab may have moved the cell, or dropped it.
    const moved = placesOf(page).find(({ cell }) => cell.key === key);
    if (moved && !covers(moved.cell, this.cursor)) this.cursor = moved;
    else if (moved) this.cursor = { ...this.cursor, table: moved.table };
    else if (key && this.dirty) {
      this.remark(`“${this.ui.answer.value}” was not saved: its cell has been dropped elsewhere.`);
      this.dirty = false;
    }
    this.ui.title.textContent = page.title;
    this.ui.bench.classList.toggle("bare", !page.tables.length);
    this.grid.show(page);
    this.#tally();
    if (!this.held) this.select(this.cursor, { quietly: true });
  }

  #overlay() {
    const answers = this.outbox.pending.filter((item) => item.page === this.page.id).flatMap((item) => item.answers);
    const texts = new Map(answers.map(({ key, text }) => [key, text]));
    for (const cell of texts.size ? this.page.tables.flatMap((table) => table.cells) : []) {
      if (texts.has(cell.key)) Object.assign(cell, { text: texts.get(cell.key), sure: true, answered: true, objection: "" });
    }
  }

  /** Put the cursor at a place, or the nearest that there is. `quietly` scrolls nothing, and leaves the caret. */
  select(place, { focus = false, quietly = false } = {}) {
    const { ui, page } = this;
    if (!page?.tables.length) return;
    const table = clamp(place.table, 0, page.tables.length - 1);
    const [row, column] = [place.row, place.column].map((index, axis) => clamp(index, 0, page.tables[table].shape[axis] - 1));
    this.cursor = { table, row, column };
    const { cell } = this;
    ui.where.textContent = `${page.tables.length > 1 ? `Table ${table + 1} · ` : ""}${placeName(cell)}`;
    ui.why.textContent = reason(cell);
    ui.entry.classList.toggle("unsure", isDoubtful(cell));
    ui.entry.classList.toggle("long", cell.text.length > LONG);
    this.grid.mark(cell);
    this.onCursor(quietly);
    if (focus) ui.answer.focus({ preventScroll: true });
    if (this.dirty) this.grid.paint(cell, ui.answer.value);
    else if (!quietly || ui.answer.value !== cell.text) {
      ui.answer.value = this.#seen = cell.text;
      if (document.activeElement === ui.answer) ui.answer.select();
    }
    if (quietly) return;
    this.viewer.follow(table, cell);
    this.reveal();
  }

  /** On a phone the field lies over the foot of the page, and the cell must stay above it. */
  reveal() {
    const { top, bottom } = this.grid.reveal();
    if (document.activeElement !== this.ui.answer || getComputedStyle(this.ui.entry).position !== "sticky") return;
    const floor = Math.min(this.ui.entry.getBoundingClientRect().top, visualViewport.offsetTop + visualViewport.height - this.ui.entry.offsetHeight);
    scrollBy(0, Math.min(Math.max(bottom + 36 - floor, 0), top - visualViewport.offsetTop - 8));
  }

  /** Give the field the keys, unless that would raise a keyboard which nobody has asked for. */
  focus() {
    if (matchMedia("(pointer: coarse)").matches) return;
    if (this.page?.tables.length) this.ui.answer.focus({ preventScroll: true });
    else this.ui.grid.focus({ preventScroll: true });
  }

  #tally() {
    const { ui, page, pages } = this;
    const doubtful = page?.tables.flatMap((table) => table.cells.filter(isDoubtful));
    const listed = pages.find(({ id }) => id === page?.id);
    if (listed) {
      const answered = page.tables.some((table) => table.cells.some((cell) => cell.answered));
      Object.assign(listed, { doubtful: doubtful.length, answered, unclear: page.tables.filter((table) => table.doubts.length).length });
      this.list.paint(listed);
      this.viewer.mark(page, doubtful);
    }
    const [cells, layouts] = ["doubtful", "unclear"].map((name) => pages.reduce((sum, each) => sum + each[name], 0));
    const left = [cells && plural(cells, "cell"), layouts && plural(layouts, "layout")].filter(Boolean).join(", ");
    const text = left ? `${left} to check` : "No doubtful cells";
    if (ui.left.textContent !== text) Object.assign(ui.left, { textContent: text, className: `badge ${left ? "unsure" : "finished"}` });
  }

  showSteps(steps) {
    this.steps = steps;
    this.ui.undoing.disabled = !steps.undo;
    for (const [name, word] of [["undo", "Undo"], ["redo", "Redo"]]) {
      Object.assign(this.ui[name], { disabled: !steps[name], title: steps[name] ? `${word} ${steps[name].label}` : "" });
    }
  }

  #showSaving() {
    const { ui, outbox } = this;
    const state = outbox.failure ? "Not saved" : this.dirty ? "Typing…" : outbox.pending.length ? "Saving…" : "Saved";
    if (ui.saved.textContent !== state) ui.saved.textContent = state;
    ui.unsaved.textContent = outbox.failure ? `${plural(outbox.pending.length, "answer")} not saved yet. ${outbox.failure.message} You can go on typing.` : "";
  }

  #saved(item, reply) {
    this.take(reply);
    this.#refreshSoon(QUIET);
    const odd = placesOf(reply.page).find(({ cell }) => cell.objection && cell.key === item.answers[0].key)?.cell;
    this.ui.refused.querySelector(".notice")?.remove();
    if (!odd) return;
    const remark = this.remark(`${item.where} of ${item.title}: “${odd.text}” ${odd.objection}. It stays marked until you confirm it.`, "notice");
    setTimeout(() => remark.remove(), TO_READ);
  }

  #refused({ title, where, answers }, error) {
    const typed = answers.length > 1 ? "What you pasted" : `“${answers[0].text}”`;
    this.remark(`${typed} was not saved in ${where.toLowerCase()} of ${title}. ${error.message}`);
    this.#refreshSoon(0);
  }

  /** It stays until it is dismissed, since the typing goes on. */
  remark(text, kind = "problem") {
    const remark = html("p", { class: `${kind} remark` }, text, html("button", { class: "icon", "aria-label": "Dismiss", onclick: () => remark.remove() }, "×"));
    this.ui.refused.append(remark);
    return remark;
  }

  #refreshSoon(delay) {
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(this.refresh, delay);
  }

  /** Fetch the list of pages. */
  async summarise() {
    const [deeds, summary, { ui }] = [this.deeds, await get("review"), this];
    const any = summary.pages.length > 0;
    this.pages = summary.pages;
    if (this.held || (deeds === this.deeds && !this.outbox.pending.length)) this.showSteps(summary.steps);
    [ui.start.hidden, ui.lead.hidden, ui.rail.hidden, ui.csv.disabled, ui.xlsx.disabled] = [any, any, !any, !any, !any];
    ui.actions.hidden = !any && !summary.steps.undo && !summary.steps.redo;
    ui.desk.classList.toggle("filled", any);
    if (!any) [this.page, ui.bench.hidden] = [null, true];
    ui.pageCount.textContent = plural(summary.pages.length, "page");
    this.list.show(summary.pages);
    this.#tally();
    this.onSummary(summary);
  }

  /** Catch up with other tabs and with files that are being read, without getting in the way of the typing. */
  refresh = latest(async () => {
    try {
      await this.outbox.emptied();
      await this.summarise();
      const { deeds, page, pages } = this;
      if (this.held || !pages.length) return;
      if (!pages.some(({ id }) => id === page?.id)) {
        if (this.dirty) this.remark(`“${this.ui.answer.value}” was not saved: its page has been removed elsewhere.`);
        this.dirty = false;
        const first = pages.find(({ id }) => id === Number(sessionStorage.page)) ?? pages.find((each) => each.doubtful) ?? pages[0];
        return await this.turnTo(first.id);
      }
      const reply = await get(`review/pages/${page.id}`);
      if (deeds === this.deeds && !this.held && !this.outbox.pending.length) this.take(reply);
    } catch (error) {
      if (!this.outbox.failure) showProblem(this.ui.problem, error);
    }
  });
}

/** Every cell of a page with its place, in reading order. */
export const placesOf = (page) =>
  page.tables.flatMap(({ cells }, table) => cells.map((cell) => ({ table, row: cell.row, column: cell.column, cell })));

const firstDoubtful = (page) => placesOf(page).find(({ cell }) => isDoubtful(cell)) ?? { table: 0, row: 0, column: 0 };

function reason(cell) {
  const state = cell.objection || (cell.answered ? "your answer" : cell.sure ? "" : cell.text ? `doubtful, at ${percent(cell.confidence)}` : "doubtful: nothing was read");
  return state && `· ${state}`;
}
