// Read: a table as an editable grid beside its photo.

import { about, download } from "../js/api.js";
import { html, parts } from "../js/dom.js";
import { ReadingDesk } from "../js/reading-desk.js";
import { snippet } from "../js/snippet.js";
import { percent, plural } from "../js/words.js";

const MOVES = { ArrowUp: -1, ArrowDown: 1 };

export function start(root) {
  const ui = parts(root);
  const showCode = snippet(root);
  let [tables, shown, cells, places, unsaved] = [[], 0, [], [], false];
  // What was typed is kept for each page of the file, so that turning a page or changing the model loses nothing.
  let edits = new Map();
  const keyOf = ({ row, column }) => [ui.page.value, cells.length, cells[0].length, row, column].join();
  const isOpen = (place) => !place.cell.sure && !edits.has(keyOf(place));

  const desk = new ReadingDesk(root, ui, {
    route: "table",
    onFile() {
      if (unsaved && !confirm("Your corrections to this table have not been downloaded. Leave them?")) return false;
      [edits, unsaved] = [new Map(), false];
    },
    onChange: () => showCode(desk.versions("page.jpg", "read_table", "rows", "-o table.csv")),
    onResult(result) {
      tables = result?.tables ?? [];
      const sizes = tables.map((table) => table.cells.length * table.cells[0].length);
      shown = sizes.indexOf(Math.max(...sizes));
      cells = result?.cells ?? [];
      const rows = cells.map((line, row) => line.map((cell, column) => placeFor(cell, row, column)));
      places = rows.flat();
      const heading = cells.length ? `${plural(cells.length, "row")}, ${plural(cells[0].length, "column")}` : "No table was found";
      ui.heading.textContent = result ? heading : ui.problem.textContent ? "Not read" : "Reading…";
      const others = tables.length > 1 ? [`The page has ${plural(tables.length - 1, "more table")}. A download holds them all.`] : [];
      const doubts = tables[shown]?.doubts.length ? [`Check the table: ${tables[shown].doubts.join("; ")}.`] : [];
      ui.others.textContent = [...doubts, ...others].join(" ");
      ui.grid.replaceChildren(
        html("thead", {}, html("tr", {}, html("th"), cells[0]?.map((_, n) => html("th", { scope: "col" }, n + 1)))),
        html("tbody", {}, rows.map((line, n) => html("tr", {}, html("th", { scope: "row" }, n + 1), line.map(({ input }) => html("td", {}, input))))),
      );
      const outlines = desk.picture.mark(places.map(({ cell, input }) => ({ box: cell.box, kind: "cell", onclick: () => input.focus() })));
      places.forEach((place, n) => paint(Object.assign(place, { outline: outlines[n] })));
      ui.csv.disabled = ui.xlsx.disabled = ui.help.hidden = !cells.length;
      tally();
    },
  });

  function placeFor(cell, row, column) {
    const place = { cell, row, column };
    place.input = html("input", {
      type: "text",
      value: edits.get(keyOf(place)) ?? cell.text,
      maxlength: about.limits.answer,
      autocomplete: "off",
      style: { "--length": Math.max(cell.text.length, 1) },
      title: cell.ink && `${percent(cell.confidence)} confident`,
      "aria-label": `Row ${row + 1}, column ${column + 1}`,
      oninput: () => settle(place),
      onkeydown: (event) => press(event, place),
      onfocus() {
        place.input.select();
        place.outline.classList.add("current");
      },
      onblur: () => place.outline.classList.remove("current"),
    });
    return place;
  }

  function paint(place) {
    const open = isOpen(place);
    place.input.parentElement.className = open ? "unsure" : edits.has(keyOf(place)) ? "edited" : "";
    Object.assign(place.input, { placeholder: open ? "?" : "", ariaDescription: open ? "unsure" : null });
    place.outline.classList.toggle("unsure", open);
  }

  function tally() {
    const open = places.filter(isOpen).length;
    ui.doubts.className = open ? "badge unsure" : "badge finished";
    ui.doubts.textContent = places.length ? (open ? `${open} unsure` : "Nothing left to check") : "";
  }

  function settle(place) {
    edits.set(keyOf(place), place.input.value);
    unsaved = true;
    paint(place);
    tally();
  }

  function press(event, place) {
    const index = places.indexOf(place);
    if (event.key === "Enter") {
      if (isOpen(place)) settle(place);
      ([...places.slice(index + 1), ...places].find(isOpen)?.input ?? ui.csv).focus();
    } else if (event.key in MOVES) places[index + MOVES[event.key] * cells[0].length]?.input.focus();
    else return;
    event.preventDefault();
  }

  for (const format of ["csv", "xlsx"]) {
    ui[format].addEventListener("click", async () => {
      const typed = places.filter((place) => edits.has(keyOf(place))).map(({ row, column, input }) => [row, column, input.value]);
      const sent = tables.map(({ cells, header_rows }, n) => ({ cells, header_rows, edits: n === shown ? typed : [] }));
      await download(`${desk.file.name.replace(/\.\w+$/, "")}.${format}`, "sheet", { body: { tables: sent, format } });
      unsaved = false;
    });
  }
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  return () => desk.menu.refresh();
}
