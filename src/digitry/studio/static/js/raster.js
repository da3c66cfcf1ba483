// Painting the server's arrays, whose levels run from 0 to 255, in the theme's colours.

import { html, range } from "./dom.js";
import { onThemeChange, rgb } from "./theme.js";

const painted = new WeakMap();

/** The pictures of a raster, each with its own levels. */
export function unpack({ width, height, levels }) {
  const bytes = Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0));
  const size = width * height;
  return range(bytes.length / size).map((n) => ({ width, height, levels: bytes.subarray(n * size, (n + 1) * size) }));
}

/** A palette gives the red, green, blue and opacity of a level. */
const inked = (level) => [...rgb("ink"), level];

export const twoSided = (level) => [...rgb(level < 128 ? "orange" : "blue"), Math.abs(level - 127.5) * 1.1];

export function paint(canvas, picture, palette = inked) {
  const image = new ImageData(picture.width, picture.height);
  const table = [];
  picture.levels.forEach((level, n) => image.data.set((table[level] ??= palette(level)), 4 * n));
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  painted.set(canvas, [picture, palette]);
  return canvas;
}

export const canvasOf = (picture, palette, attributes) => paint(html("canvas", attributes), picture, palette);

onThemeChange(() => {
  for (const canvas of document.querySelectorAll("canvas")) if (painted.has(canvas)) paint(canvas, ...painted.get(canvas));
});
