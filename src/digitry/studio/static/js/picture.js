// A picture with boxes on it. Places are in pixels of the upright original, however it is scaled.

import { post } from "./api.js";
import { html, svg } from "./dom.js";

const SHOWN_BY_BROWSERS = /^image\/(jpeg|png|webp|gif|bmp|avif)$/;

export class MarkedPicture {
  #image = html("img", { draggable: "false" });
  #tags = html("div");
  layer = svg("svg", { preserveAspectRatio: "none", "aria-hidden": "true" });

  constructor(element) {
    element.classList.add("marked");
    element.append(this.#image, this.layer, this.#tags);
  }

  show(url, width, height, description) {
    if (this.#image.src !== url) URL.revokeObjectURL(this.#image.src);
    Object.assign(this, { width, height });
    Object.assign(this.#image, { src: url, alt: description });
    // Small pictures are enlarged, and tall ones held to the window.
    this.#image.style.width = `min(${Math.max(width, 560)}px, var(--tallest, 72vh) * ${width / height})`;
    this.layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.mark([]);
  }

  /** Show a file, and return how many pages it has. The server draws what a browser cannot. */
  async open(file, page) {
    if (SHOWN_BY_BROWSERS.test(file.type)) {
      const image = html("img", { src: URL.createObjectURL(file) });
      if (await image.decode().then(() => true, () => URL.revokeObjectURL(image.src))) {
        this.show(image.src, image.naturalWidth, image.naturalHeight, file.name);
        return 1;
      }
    }
    const { url, width, height, pages } = await post("preview", file, { page });
    this.show(url, width, height, file.name);
    return pages;
  }

  /** Each mark has a `box`, and may have a `kind`, a `tag` and an `onclick`. Returns their outlines. */
  mark(marks) {
    const outlines = marks.map(({ box, kind, onclick }) => svg("polygon", { points: box.join(" "), class: kind, onclick }));
    const tag = ({ box, kind = "", tag }) => {
      const [xs, ys] = [this.width, this.height].map((side, axis) => box.map((corner) => (100 * corner[axis]) / side));
      const [left, right, middle] = [Math.min(...xs), Math.max(...xs), (Math.min(...ys) + Math.max(...ys)) / 2];
      // Beside its box where there is room, since above it would hide the line before.
      const [side, x, y] = right < 80 ? ["", right, middle] : left > 20 ? ["before", left, middle] : ["within", left, Math.min(...ys)];
      return html("span", { class: `tag ${kind} ${side}`, style: { left: `${x}%`, top: `${y}%` } }, tag);
    };
    this.layer.replaceChildren(...outlines);
    this.#tags.replaceChildren(...marks.filter((mark) => mark.tag).map(tag));
    return outlines;
  }
}
