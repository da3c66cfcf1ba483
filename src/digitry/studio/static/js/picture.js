// A picture with boxes on it. Places are in pixels of the original as it is turned, however it is scaled.

import { html, svg } from "./dom.js";
import { placeTags } from "./tags.js";

/** The width and height that hold a turned picture, as `--rotate` makes them. */
export function turnedSize([width, height], degrees) {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => Math.abs(part((degrees * Math.PI) / 180)));
  return [cos * width + sin * height, sin * width + cos * height].map((side) => Math.ceil(side.toFixed(6)));
}

export class MarkedPicture {
  #image = html("img", { draggable: "false" });
  #tags = html("div", { "aria-hidden": "true" });
  #layer = svg("svg", { preserveAspectRatio: "none", "aria-hidden": "true" });
  #marks = [];
  /** The width and height before any turn. */
  upright = [1, 1];
  size = [1, 1];

  constructor(element) {
    this.element = element;
    element.classList.add("marked");
    element.append(this.#image, this.#layer, this.#tags);
    new ResizeObserver(() => this.#arrange()).observe(element);
  }

  show(url, width, height, description) {
    this.upright = [width, height];
    Object.assign(this.#image, { src: url, alt: description });
    this.turn(0);
  }

  turn(degrees) {
    const [width, height] = (this.size = turnedSize(this.upright, degrees));
    // Small pictures are enlarged. Tall ones are held to the window, unless they would be too narrow to read.
    const fitting = `max(72vh * ${width / height}, min(480px, 130vh * ${width / height}))`;
    Object.assign(this.element.style, { width: `min(${Math.max(width, 560)}px, ${fitting})`, aspectRatio: `${width} / ${height}` });
    Object.assign(this.#image.style, { width: `${(100 * this.upright[0]) / width}%`, rotate: `${degrees}deg` });
    this.#layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.mark([]);
  }

  /** Each mark has the four corners of a `box`, and may have a `kind` and a `tag`. Returns their outlines. */
  mark(marks) {
    const outlines = marks.map(({ box, kind }) => svg("polygon", { points: box.join(" "), class: kind }));
    this.#marks = marks.map((mark) => ({ ...mark, label: mark.tag && html("span", { class: `tag ${mark.kind ?? ""}` }, mark.tag) }));
    this.#layer.replaceChildren(...outlines);
    this.#tags.replaceChildren(...this.#marks.map((mark) => mark.label).filter(Boolean));
    this.#arrange();
    return outlines;
  }

  #arrange() {
    const room = [this.element.clientWidth, this.element.clientHeight];
    const marks = this.#marks.filter(({ kind }) => kind !== "crop").map(({ box, kind, label }) => {
      const [xs, ys] = room.map((side, axis) => box.map((corner) => (corner[axis] * side) / this.size[axis]));
      return { kind, label, box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], size: label && [label.offsetWidth, label.offsetHeight] };
    });
    const labelled = marks.filter(({ label }) => label).sort((a, b) => (b.kind === "unsure") - (a.kind === "unsure"));
    placeTags(labelled, marks.map(({ box }) => box), room).forEach((place, n) =>
      Object.assign(labelled[n].label.style, { left: `${place?.[0] ?? 0}px`, top: `${place?.[1] ?? 0}px`, visibility: place ? "" : "hidden" }));
  }
}
