// The drawing pad. It keeps strokes, shows them in the theme's ink, and gives them as a small grey picture.

import { get } from "./api.js";
import { html, latest, nextFrame } from "./dom.js";
import { surface } from "./surface.js";
import { colour, onThemeChange, prefersStillness } from "./theme.js";

// Lengths are in heights of the pad.
const PEN = 0.04;
const WRITING = { height: 0.5, gap: 0.11, margin: 0.16 };
const PICTURE_ROWS = 128;
let hands;

export class Pad {
  strokes = [];
  /** If set, a typed character replaces the last. */
  oneGlyph = false;
  #text = "";
  #canvas = html("canvas");
  #paper = html("canvas").getContext("2d", { willReadFrequently: true });

  constructor(element, hint, onChange) {
    this.onChange = onChange;
    this.hint = html("div", { class: "hint" }, hint, html("small", { class: "keys" }, "or select the pad and type digits"));
    element.classList.add("pad");
    element.ariaLabel = "Drawing pad. Type digits to have them handwritten, or draw with the arrow keys and Space.";
    element.append(this.#canvas, this.hint);
    const extend = ([x, y]) => {
      this.strokes.at(-1)?.push([x * this.#aspect, y]);
      this.#changed();
    };
    const press = (place) => {
      this.#text = "";
      this.strokes.push([]);
      extend(place);
    };
    surface(element, { press, move: extend });
    element.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#show()).observe(element);
    onThemeChange(() => this.#show());
  }

  get #aspect() {
    return this.#canvas.clientWidth / this.#canvas.clientHeight || 2;
  }

  clear() {
    [this.strokes, this.#text] = [[], ""];
    this.#changed();
  }

  undo() {
    this.strokes = this.strokes.slice(0, -1);
    this.#changed();
  }

  /** Handwrite `text` in the library's stroke font. */
  write(text, slowly = false) {
    [this.#text, this.slowly] = [text, slowly && !prefersStillness()];
    return this.#write();
  }

  #write = latest(async () => {
    hands ??= await get("handwriting");
    const glyphs = [...this.#text].map((character, n) => hands[character][(n + this.#text.charCodeAt(0)) % 4]);
    const length = glyphs.reduce((sum, glyph) => sum + glyph.width + 2 * WRITING.gap, 0);
    const size = Math.min(WRITING.height, (this.#aspect - 2 * WRITING.margin) / length);
    const strokes = (this.strokes = []);
    let left = (this.#aspect - length * size) / 2 + WRITING.gap * size;
    for (const glyph of glyphs) {
      for (const stroke of glyph.strokes) {
        strokes.push([]);
        for (const [n, [x, y]] of stroke.entries()) {
          strokes.at(-1).push([left + x * size, 0.5 + (y - 0.5) * size]);
          if (!this.slowly || n % 2) continue;
          this.#changed();
          await nextFrame();
          if (this.strokes !== strokes || !this.#text) return;
        }
      }
      left += (glyph.width + 2 * WRITING.gap) * size;
    }
    this.#changed();
  });

  #key(event) {
    if (event.ctrlKey || event.metaKey) {
      if (event.key === "z") this.undo();
    } else if (/^[\d.,:+-]$/.test(event.key)) this.write(this.oneGlyph ? event.key : (this.#text + event.key).slice(0, 8));
    else if (event.key === "Backspace") this.#text ? this.write(this.#text.slice(0, -1)) : this.undo();
    else if (["Escape", "Delete"].includes(event.key)) this.clear();
  }

  /** Black on white, as a PGM file, which takes no time to encode. */
  picture() {
    const [width, height] = [Math.round(PICTURE_ROWS * this.#aspect), PICTURE_ROWS];
    this.#trace(this.#paper, width, height, "black");
    const { data } = this.#paper.getImageData(0, 0, width, height);
    const header = new TextEncoder().encode(`P5 ${width} ${height} 255\n`);
    const file = new Uint8Array(header.length + width * height);
    file.set(header);
    for (let n = 0; n < width * height; n++) file[header.length + n] = 255 - data[4 * n + 3];
    return file;
  }

  #changed() {
    this.onChange(); // First, so that the server reads while the page draws.
    this.#show();
  }

  #show() {
    const [width, height] = [this.#canvas.clientWidth, this.#canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    this.hint.hidden = this.strokes.length > 0;
    if (width) this.#trace(this.#canvas.getContext("2d"), width, height, colour("ink"));
  }

  #trace(pen, width, height, ink) {
    if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { strokeStyle: ink, lineWidth: PEN * height, lineCap: "round", lineJoin: "round" });
    pen.beginPath();
    for (const stroke of this.strokes) {
      pen.moveTo(stroke[0][0] * height - 0.01, stroke[0][1] * height); // So that a lone point leaves a dot.
      for (const [x, y] of stroke) pen.lineTo(x * height, y * height);
    }
    pen.stroke();
  }
}
