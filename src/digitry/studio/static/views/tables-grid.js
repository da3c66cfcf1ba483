// Tables: a page's tables as grids. They only show; all typing is in one field, which so never loses a key.

import { html, range } from "../js/dom.js";

export const isDoubtful = (cell) => !cell.sure || Boolean(cell.objection);

export const covers = (cell, { row, column }) =>
  row >= cell.row && row < cell.row + cell.row_span && column >= cell.column && column < cell.column + cell.column_span;

const ruleOf = ({ pattern, minimum, maximum }) =>
  [pattern, (minimum ?? maximum) !== null && `${minimum ?? ""}..${maximum ?? ""}`].filter(Boolean).join(" ");

export class Grid {
  #elements = new Map();
  #layout = "";
  #current = null;

  /** The handlers get a place: a table, a row and a column. */
  constructor(element, { onChoose, onColumn, onAccept }) {
    Object.assign(this, { element, onAccept });
    // The field keeps the focus, and so a phone its keyboard.
    element.addEventListener("mousedown", (event) => event.target.closest("[data-place]") && event.preventDefault());
    element.addEventListener("click", ({ target }) => {
      const part = target.closest("[data-place]");
      if (!part) return;
      const [table, row, column] = part.dataset.place.split(" ").map(Number);
      (part.scope === "col" ? onColumn : onChoose)({ table, row, column });
    });
  }

  show(page) {
    const outline = ({ cells, ...rest }) => [rest, cells.map((cell) => [cell.key, cell.row_span, cell.column_span])];
    const layout = JSON.stringify([page.id, page.tables.map(outline)]);
    if (layout !== this.#layout) {
      this.#layout = layout;
      this.#elements.clear();
      this.element.replaceChildren(...(page.tables.length ? page.tables.map((table, number) => this.#build(table, number, page)) : [absence(page)]));
    }
    for (const table of page.tables) table.cells.forEach((cell) => this.paint(cell));
  }

  #build(table, number, page) {
    const [height, width] = table.shape;
    const rows = range(height).map((row) => html("tr", { class: row < table.header_rows && "heading" }, html("th", { scope: "row", "data-place": `${number} ${row} 0` }, row + 1)));
    for (const cell of table.cells) {
      const replaced = cell.row < table.header_rows && table.columns.slice(cell.column, cell.column + cell.column_span).every((column) => column.name);
      const element = html("td", {
        "data-place": `${number} ${cell.row} ${cell.column}`,
        "data-replaced": replaced,
        title: replaced && "In the download, the column’s name stands for this heading",
        rowspan: cell.row_span > 1 && cell.row_span,
        colspan: cell.column_span > 1 && cell.column_span,
      });
      this.#elements.set(cell.key, element);
      rows[cell.row].append(element);
    }
    const head = (column, n) =>
      html("th", { scope: "col", class: column.name && "named", "data-place": `${number} ${Math.min(table.header_rows, height - 1)} ${n}`, title: "Give it a name, a pattern and a range" },
        column.name || n + 1, ruleOf(column) && html("small", {}, ruleOf(column)));
    const name = page.tables.length > 1 ? `Table ${number + 1} of ${page.tables.length}` : "The table";
    return html("section", {},
      page.tables.length > 1 && html("h3", {}, `${name} · ${height} × ${width}`),
      table.doubts.length > 0 && html("p", { class: "notice row spread" }, `Compare it with the picture: ${table.doubts.join("; ")}.`,
        html("button", { class: "plain small", onclick: () => this.onAccept({ table: number, row: 0, column: 0 }) }, "It is right")),
      html("table", { "aria-label": name }, html("thead", {}, html("tr", {}, html("td"), table.columns.map(head))), html("tbody", {}, rows)));
  }

  /** `text` is what is being typed over it. */
  paint(cell, text = cell.text) {
    const element = this.#elements.get(cell.key);
    const kinds = [isDoubtful(cell) ? "unsure" : cell.answered && "answered", /\p{L}{2}/u.test(text) && "words", cell.key === this.#current && "current"];
    const className = kinds.filter(Boolean).join(" ");
    if (element.textContent !== text) element.textContent = text;
    if (element.className !== className) element.className = className;
  }

  mark(cell) {
    this.#elements.get(this.#current)?.classList.remove("current");
    this.#current = cell.key;
    this.#elements.get(cell.key).classList.add("current");
  }

  /** Scroll the current cell into sight, with its neighbours, and return its bounds. */
  reveal() {
    const cell = this.#elements.get(this.#current);
    const [inner, outer] = [cell, this.element].map((element) => element.getBoundingClientRect());
    const shift = (start, end, before, after) => Math.min(inner[start] - outer[start] - before, Math.max(inner[end] - outer[end] + after, 0));
    this.element.scrollBy(shift("left", "right", 80, 60), shift("top", "bottom", 90, 60));
    return cell.getBoundingClientRect();
  }
}

const absence = ({ error }) =>
  html("div", { class: "empty" },
    html("strong", {}, error ? "This page could not be read" : "No table was found on this page"),
    html("p", {}, error && `It ${error}. `, "The download names it, so that it is not overlooked."));
