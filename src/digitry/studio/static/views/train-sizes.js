// Train: whole numbers and the sizes of layers, as people type them.

import { count, plural } from "../js/words.js";

/** 64000, 64,000, 64 000 or 64.000 as a number. NaN for anything else. */
export function wholeNumber(text) {
  return /^(\d+|\d{1,3}([,.'’_\s]\d{3})+)$/.test(text.trim()) ? Number(text.replace(/\D/g, "")) : NaN;
}

/**
 * The sizes in a text, or null if it has none that make sense. Rosenblatt's perceptron has one layer.
 * Elsewhere 300,100 is two layers, but 1,024 is one, since no size starts with a 0. A lone 0 is no layer at all.
 */
export function layerSizes(text, net) {
  if (net === "rosenblatt") return wholeNumber(text) > 0 ? [wholeNumber(text)] : null;
  if (text.trim() === "0") return [];
  const sizes = text.replace(/(?<=\d)[,.'’_\s](?=0\d\d\b)/g, "").split(/[\s,;]+/).filter(Boolean);
  return sizes.length && sizes.every((size) => /^[1-9]\d*$/.test(size)) ? sizes.map(Number) : null;
}

/** The sizes in words, so that the user sees how they were understood. */
export function inWords(sizes, net) {
  if (net === "rosenblatt") return `${plural(sizes[0], "A-unit")}.`;
  return sizes.length ? `${plural(sizes.length, "layer")} of ${new Intl.ListFormat("en-GB").format(sizes.map(count))} neurons.` : "No hidden layer.";
}
