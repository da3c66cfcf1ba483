// Points to learn, as [x, y, class], with x and y from −1 to 1.

import { range } from "../js/dom.js";

const between = (low, high) => low + (high - low) * Math.random();
const polar = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle)];
const many = (count, make) => () => range(count).map((n) => [...make(n % 2, n / count).map((value) => +value.toFixed(2)), n % 2]);

export const POINT_SETS = {
  xor: () => [[-0.6, -0.6, 0], [-0.6, 0.6, 1], [0.6, -0.6, 1], [0.6, 0.6, 0]],
  blobs: many(60, (kind) => polar(0.42 * Math.sqrt(Math.random()), between(0, 7)).map((value) => value + (kind ? 0.4 : -0.4))),
  quarters: many(100, (kind) => {
    const side = Math.random() < 0.5 ? -1 : 1;
    return [side * between(0.1, 0.9), (kind ? -side : side) * between(0.1, 0.9)];
  }),
  ring: many(110, (kind, share) => polar(kind ? 0.38 * Math.sqrt(Math.random()) : between(0.62, 0.9), 14 * Math.PI * share)),
  spiral: many(140, (kind, share) => polar(0.1 + 0.82 * share, 2.6 * Math.PI * share + kind * Math.PI)),
  own: () => [],
};
