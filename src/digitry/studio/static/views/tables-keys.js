// Tables: moving about by keys and buttons, pasting, and the field's place above a phone's keyboard.

import { isShown } from "../js/dom.js";
import { placesOf } from "./tables-desk.js";
import { covers, isDoubtful } from "./tables-grid.js";

const wasDoubtful = (cell) => isDoubtful(cell) || cell.answered;

export function takeKeys(root, ui, desk) {
  const { answer } = ui;

  /** To the next cell, forwards or backwards, that passes a test: on this page, on another, or round again. */
  function seek(direction, test) {
    const inOrder = (list) => (direction > 0 ? list : list.toReversed());
    const places = inOrder(placesOf(desk.page));
    const [current, passes] = [desk.cell, ({ cell }) => test(cell)];
    const later = places.slice(places.findIndex(({ cell }) => cell === current) + 1).find(passes);
    if (later) return desk.select(later);
    const pages = inOrder(desk.pages);
    const index = pages.findIndex(({ id }) => id === desk.page.id);
    const other = test === isDoubtful
      ? [...pages.slice(index + 1), ...pages.slice(0, index)].find((page) => page.doubtful)
      : pages.slice(index + 1).find((page) => page.doubtful || page.answered);
    if (other) return desk.turnTo(other.id, (page) => inOrder(placesOf(page)).find(passes) ?? { table: 0, row: 0, column: 0 });
    desk.select((test === isDoubtful && places.find(passes)) || desk.cursor);
  }

  /** By one row or column. Past a table's top or foot lies the page's next table. */
  function step(down, across) {
    const { cell, cursor, page, table } = desk;
    const row = down ? cell.row + (down > 0 ? cell.row_span : -1) : cursor.row;
    const column = across ? cell.column + (across > 0 ? cell.column_span : -1) : cursor.column;
    const beyond = (row < 0 || row >= table.shape[0]) && page.tables[cursor.table + down];
    desk.select(beyond ? { table: cursor.table + down, row: down > 0 ? 0 : Infinity, column } : { ...cursor, row, column });
  }

  function tab(direction) {
    const [places, current] = [placesOf(desk.page), desk.cell];
    const next = places[places.findIndex(({ cell }) => cell === current) + direction];
    desk.select(next ?? desk.cursor);
    if (!next) (direction > 0 ? ui.back : ui.remove).focus();
  }

  function turn(direction) {
    const other = desk.pages[desk.pages.findIndex(({ id }) => id === desk.page.id) + direction];
    if (other) desk.turnTo(other.id);
  }

  /** Where nothing is in doubt, Enter goes down a column, as in a spreadsheet. */
  function enter() {
    const doubts = desk.held || desk.pages.some((page) => page.doubtful);
    desk.act(() => desk.cell && (doubts ? seek(1, isDoubtful) : step(1, 0)), true);
  }

  function escape() {
    if (!desk.dirty) return ui.tools.querySelector("button").focus();
    desk.dirty = false;
    desk.act(() => desk.select(desk.cursor));
  }

  const moves = {
    "Shift+Enter": () => seek(-1, wasDoubtful),
    "Alt+ArrowDown": () => seek(1, isDoubtful),
    "Alt+ArrowUp": () => seek(-1, isDoubtful),
    ArrowUp: () => step(-1, 0),
    ArrowDown: () => step(1, 0),
    ArrowLeft: () => step(0, -1),
    ArrowRight: () => step(0, 1),
    Tab: () => tab(1),
    "Shift+Tab": () => tab(-1),
    PageUp: () => turn(-1),
    PageDown: () => turn(1),
  };
  // A move that was kept while the page turned may come to a page with no table.
  const move = (name) => desk.act(() => (desk.cell || name.startsWith("Page")) && moves[name]());
  const others = { Enter: enter, Escape: escape, F2: () => answer.setSelectionRange(answer.value.length, answer.value.length) };

  answer.addEventListener("keydown", (event) => {
    const name = `${event.altKey ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${event.key}`;
    const withinText = answer.value && answer.selectionEnd - answer.selectionStart < answer.value.length;
    if (event.isComposing || event.ctrlKey || event.metaKey || !(name in moves || name in others)) return;
    if (withinText && ["ArrowLeft", "ArrowRight"].includes(name)) return;
    event.preventDefault();
    if (name in moves) move(name);
    else if (!event.repeat) others[name](); // A held Enter would confirm cells unseen.
  });
  ui.grid.addEventListener("keydown", (event) => {
    if (event.target !== ui.grid || !["PageUp", "PageDown"].includes(event.key)) return;
    event.preventDefault();
    move(event.key);
  });
  answer.addEventListener("focus", () => desk.dirty || answer.select());
  // While the desk is held, the field's text is for the cell to come, and is saved once that has.
  const save = () => desk.dirty && desk.act(() => desk.select(desk.cursor, { quietly: true }));
  answer.addEventListener("blur", save);
  document.addEventListener("visibilitychange", save);

  // After a click on the page's background, typing still goes to the cell.
  addEventListener("keydown", (event) => {
    const stray = [document.body, ui.grid].includes(event.target) && /^\S$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    if (stray && isShown(answer)) answer.focus();
  });

  for (const buttons of [ui.moves, ui.fit.parentElement]) buttons.addEventListener("mousedown", (event) => event.preventDefault());
  for (const [button, press] of [[ui.next, enter], [ui.back, () => move("Shift+Enter")], [ui.skip, () => move("Alt+ArrowDown")]]) {
    button.addEventListener("click", () => {
      press();
      desk.focus();
    });
  }

  // Spreadsheets and web pages put a picture on the clipboard beside the text. A copied file has only its name there.
  addEventListener("paste", (event) => {
    const [text, files] = [event.clipboardData.getData("text/plain"), [...event.clipboardData.files]];
    if (!isShown(root) || !text.trim() || (files.length && files.every((file) => text.includes(file.name)))) return;
    event.stopImmediatePropagation();
    const rows = text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
    if (event.target !== answer || rows.flat().length < 2) return;
    event.preventDefault();
    desk.act(() => desk.cell && fill(rows));
  }, true);

  /** Several cells, from the cursor to the right and down. */
  function fill(rows) {
    const { cursor, table } = desk;
    const fits = cursor.row + rows.length <= table.shape[0] && rows.every((row) => cursor.column + row.length <= table.shape[1]);
    if (!fits) return desk.remark("Nothing was pasted: it would reach beyond the table.");
    const textFor = (cell) => (covers(cell, cursor) ? rows[0][0] : rows[cell.row - cursor.row]?.[cell.column - cursor.column]);
    desk.answer(table.cells.filter((cell) => textFor(cell) !== undefined).map((cell) => [cell, textFor(cell)]));
    desk.select(cursor);
  }

  ui.letters.addEventListener("click", () => {
    showKeyboard(answer.inputMode === "text");
    // A phone changes its keyboard only when a field takes the focus.
    const { dirty } = desk;
    desk.dirty = false;
    answer.blur();
    desk.dirty = dirty;
    answer.focus({ preventScroll: true });
  });

  function showKeyboard(digits) {
    const mode = digits ? "decimal" : "text";
    if (answer.inputMode !== mode) [answer.inputMode, ui.letters.textContent] = [mode, digits ? "abc" : "123"];
  }

  for (const type of ["resize", "scroll"]) {
    visualViewport.addEventListener(type, () => {
      ui.entry.style.setProperty("--keyboard", `${innerHeight - visualViewport.height - visualViewport.offsetTop}px`);
      if (type === "resize" && document.activeElement === answer) desk.reveal();
    });
  }

  /** Call it when the cursor has moved. */
  return () => showKeyboard(desk.cursor.row >= desk.table.header_rows && !/\p{L}/u.test(desk.cell.text));
}
