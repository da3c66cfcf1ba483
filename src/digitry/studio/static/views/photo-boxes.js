// Photo: boxes as the options write them, X,Y,W,H, and dragging one on the picture.

import { turnedSize } from "../js/picture.js";
import { surface } from "../js/surface.js";

const BOX = /(-?\d+)\s*,\s*(-?\d+)\s*,\s*(\d+)\s*,\s*(\d+)/;
/** In pixels of the screen. Any less is a click that slipped. */
const LEAST_DRAG = 6;

/** The corners of the box in a text, or null. */
export function cornersOf(text) {
  const [x, y, width, height] = text.match(BOX)?.slice(1).map(Number) ?? [];
  return height ? [[x, y], [x + width, y], [x + width, y + height], [x, y + height]] : null;
}

/** The text with its box moved along, when a picture of the size `upright` turns `from` one angle `to` another. */
export function turnedAlong(text, upright, from, to) {
  return text.replace(BOX, (_, ...numbers) => {
    const [x, y, ...sides] = numbers.slice(0, 4).map(Number);
    const [before, after] = [from, to].map((degrees) => turnedSize(upright, degrees));
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part(((to - from) * Math.PI) / 180));
    const [across, down] = [x + (sides[0] - before[0]) / 2, y + (sides[1] - before[1]) / 2];
    const [width, height] = Math.abs(sin) > Math.abs(cos) ? sides.reverse() : sides;
    return [cos * across - sin * down + (after[0] - width) / 2, sin * across + cos * down + (after[1] - height) / 2, width, height].map(Math.round).join();
  });
}

/**
 * Calls `show(box)` during a drag and `finish(box)` after it, with null for one that is too small.
 * A finger scrolls the page, unless the picture has the class `armed`.
 */
export function dragBoxes(picture, { show, finish }) {
  const { element } = picture;
  let [from, box] = [null, null];
  surface(element, {
    accepts: (event) => event.pointerType === "mouse" || element.classList.contains("armed"),
    press: (place) => ([from, box] = [place, null]),
    move(place) {
      const ends = place.map((share, axis) => [share, from[axis]].sort((a, b) => a - b));
      const [[left, right], [top, bottom]] = ends.map((pair, axis) => pair.map((share) => Math.round(share * picture.size[axis])));
      const large = [element.clientWidth, element.clientHeight].every((side, axis) => (ends[axis][1] - ends[axis][0]) * side >= LEAST_DRAG);
      show((box = large && right > left && bottom > top ? [left, top, right - left, bottom - top].join() : null));
    },
    release: () => finish(box),
  });
}
