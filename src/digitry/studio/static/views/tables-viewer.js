// Tables: the page's picture, which zooms, pans and follows the cell, and the cell's cut-out.
// Places are in pixels of the original. A box starts at its text's top left, so it also says which way is up.

import { clamp, svg } from "../js/dom.js";

const LEGIBLE = 26; // The height of a cell on the screen, when a table is first shown.
const MARGIN = 24;
const STEP = 1.5;

const point = ([x, y]) => new DOMPoint(x, y);
const middle = (box) => [0, 1].map((axis) => box.reduce((sum, corner) => sum + corner[axis], 0) / box.length);
const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
const degrees = ([[x, y], [u, v]]) => (Math.atan2(v - y, u - x) * 180) / Math.PI;
const outline = (box) => `M${box.join("L")}Z`;
const contains = (box, { x, y }) => box.every(([u, v], n) => (box[(n + 1) % 4][0] - u) * (y - v) >= (box[(n + 1) % 4][1] - v) * (x - u));

/** The bounds of some corners after a transform. */
function bounds(corners, matrix) {
  const moved = corners.map((corner) => matrix.transformPoint(point(corner)));
  const [xs, ys] = ["x", "y"].map((axis) => moved.map((each) => each[axis]).sort((a, b) => a - b));
  return new DOMRect(xs[0], ys[0], xs.at(-1) - xs[0], ys.at(-1) - ys[0]);
}

export class Viewer {
  #canvas = document.createElement("canvas");
  #doubts = svg("path", { class: "unsure" });
  #cursor = svg("path", { class: "current" });
  #layer = svg("g", {}, this.#doubts, this.#cursor);
  #matrix = new DOMMatrix();
  #page = null;
  #bitmap = null;
  #table = null;
  #cell = null;
  #zoomed = false;
  #drawn = "";
  #frame = 0;

  constructor(element, cutOut, onChoose) {
    Object.assign(this, { element, cutOut });
    element.append(this.#canvas, svg("svg", { "aria-hidden": "true" }, this.#layer));
    new ResizeObserver(() => this.#page && element.clientWidth && (this.#zoomed ? this.#move(new DOMMatrix()) : this.#place())).observe(element);
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -60, 60) / 200), event.offsetX, event.offsetY);
    }, { passive: false });
    element.addEventListener("mousedown", (event) => event.preventDefault());
    this.#takePointers(onChoose);
  }

  /** One finger pans, two zoom, and a tap chooses a cell. */
  #takePointers(onChoose) {
    const [fingers, { element }] = [new Map(), this];
    const at = (event) => [event.offsetX, event.offsetY];
    let travelled = 0;
    element.addEventListener("pointerdown", (event) => {
      if (event.isPrimary) travelled = 0;
      element.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, at(event));
    });
    element.addEventListener("pointermove", (event) => {
      if (!fingers.has(event.pointerId)) return;
      const before = [...fingers.values()];
      const after = [...fingers.set(event.pointerId, at(event)).values()];
      const [from, to] = [middle(before), middle(after)];
      travelled += distance(from, to);
      this.#move(new DOMMatrix().translate(to[0] - from[0], to[1] - from[1]));
      if (after.length === 2) this.zoom(distance(...after) / Math.max(distance(...before), 1), ...to);
    });
    element.addEventListener("lostpointercapture", (event) => fingers.delete(event.pointerId));
    element.addEventListener("click", (event) => {
      if (travelled > 6) return;
      const spot = this.#matrix.inverse().transformPoint(point(at(event)));
      for (const [table, { cells }] of this.#page.tables.entries()) {
        const cell = cells.find(({ box }) => contains(box, spot));
        if (cell) return onChoose({ table, row: cell.row, column: cell.column });
      }
    });
  }

  /** Another page, with its picture if it has one. */
  open(page, bitmap) {
    this.#bitmap?.close();
    [this.#page, this.#bitmap, this.#table, this.#cell, this.#drawn] = [page, bitmap, null, null, ""];
    this.#cursor.setAttribute("d", "");
    this.#place();
  }

  mark(page, doubtful) {
    this.#page = page;
    const path = doubtful.map((cell) => outline(cell.box)).join("");
    if (this.#doubts.getAttribute("d") !== path) this.#doubts.setAttribute("d", path);
  }

  follow(table, cell) {
    const another = table !== this.#table;
    [this.#table, this.#cell] = [table, cell];
    this.#cursor.setAttribute("d", outline(cell.box));
    if (another) return this.#place();
    const { left, top, right, bottom } = bounds(cell.box, this.#matrix);
    const { clientWidth: width, clientHeight: height } = this.element;
    const shift = (start, end, side) => (start < 0.1 * side || end > 0.9 * side ? (side - start - end) / 2 : 0);
    const [across, down] = [shift(left, right, width), shift(top, bottom, height)];
    if (across || down) this.#move(new DOMMatrix().translate(across, down), this.#boxes.flat());
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  get #boxes() {
    return this.#page.tables[this.#table]?.cells.map((cell) => cell.box);
  }

  get #corners() {
    const { width, height } = this.#page;
    return [[0, 0], [width, 0], [width, height], [0, height]];
  }

  get #upright() {
    return new DOMMatrix().rotate(this.#cell ? -90 * Math.round(degrees(this.#cell.box) / 90) : 0);
  }

  #scaleToHold(corners) {
    const { width, height } = bounds(corners, this.#upright);
    return Math.min(this.element.clientWidth / (width || 1), this.element.clientHeight / (height || 1));
  }

  #centre(corners, scale, limits = corners) {
    const { x, y, width, height } = bounds(corners, this.#upright);
    const { clientWidth, clientHeight } = this.element;
    this.#matrix = new DOMMatrix().translate(clientWidth / 2, clientHeight / 2).scale(scale || 1).translate(-x - width / 2, -y - height / 2).multiply(this.#upright);
    this.#move(new DOMMatrix(), limits);
  }

  fit() {
    this.#centre(this.#corners, this.#scaleToHold(this.#corners));
  }

  /** Show the whole table if its cells are then legible, and otherwise the part round the cell. */
  #place() {
    const boxes = this.#boxes;
    this.#zoomed = false;
    if (!boxes) return this.fit();
    const heights = boxes.map((box) => distance(box[0], box[3])).sort((a, b) => a - b);
    const whole = 0.94 * this.#scaleToHold(boxes.flat());
    const legible = Math.min(LEGIBLE / heights[heights.length >> 1], 0.9 * this.#scaleToHold(this.#cell.box));
    if (whole > 0.6 * legible) this.#centre(boxes.flat(), whole);
    else this.#centre(this.#cell.box, legible, boxes.flat());
  }

  zoomIn = () => this.zoom(STEP, ...this.#focus);
  zoomOut = () => this.zoom(1 / STEP, ...this.#focus);

  get #focus() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { x, y } = this.#cell ? this.#matrix.transformPoint(point(middle(this.#cell.box))) : {};
    return x > 0 && x < width && y > 0 && y < height ? [x, y] : [width / 2, height / 2];
  }

  zoom(factor, x, y) {
    const [scale, least] = [Math.hypot(this.#matrix.a, this.#matrix.b), this.#scaleToHold(this.#corners)];
    this.#zoomed = true;
    const allowed = clamp(scale * factor, least, Math.max(8, 4 * least)) / scale;
    this.#move(new DOMMatrix().translate(x, y).scale(allowed).translate(-x, -y));
  }

  /** What lies within the `limits` fills the glass if it is larger, and otherwise stays in its middle. */
  #move(change, limits = null) {
    const matrix = change.multiply(this.#matrix);
    const { x, y, width, height } = bounds(limits ?? this.#corners, matrix);
    const margin = limits ? MARGIN : 0;
    const shift = (start, size, room) => (size < room ? (room - size) / 2 : clamp(start, room - size - 2 * margin, margin)) - start;
    this.#matrix = new DOMMatrix().translate(shift(x, width, this.element.clientWidth), shift(y, height, this.element.clientHeight)).multiply(matrix);
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const { a, b, c, d, e, f } = this.#matrix;
    const transform = `matrix(${[a, b, c, d, e, f].map((entry) => entry.toFixed(5))})`;
    const view = [transform, this.element.clientWidth, this.element.clientHeight].join();
    if (view !== this.#drawn) {
      this.#drawn = view;
      this.#layer.setAttribute("transform", transform);
      this.#paint(this.#canvas, this.#matrix);
    }
    if (!this.#cell) return;
    const [{ box }, { clientWidth: width, clientHeight: height }] = [this.#cell, this.cutOut];
    const scale = Math.min((0.94 * width) / distance(box[0], box[1]), (0.86 * height) / distance(box[0], box[3]), 8);
    const [x, y] = middle(box);
    const pen = this.#paint(this.cutOut, new DOMMatrix().translate(width / 2, height / 2).scale(scale).rotate(-degrees(box)).translate(-x, -y));
    // The neighbours stay in sight, since writing strays over its lines.
    pen.fillStyle = "rgb(20 24 40 / 38%)";
    pen.fill(new Path2D(outline(this.#corners) + outline(box)), "evenodd");
  }

  #paint(canvas, matrix) {
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) => side * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(matrix));
    pen.imageSmoothingQuality = "medium";
    if (this.#bitmap) pen.drawImage(this.#bitmap, 0, 0, this.#page.width, this.#page.height);
    return pen;
  }
}
