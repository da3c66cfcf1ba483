// A pad joined to a model: each change of the drawing is read, and the confidences follow.

import { post } from "./api.js";
import { attempt, html, latest } from "./dom.js";
import { Pad } from "./pad.js";
import { canvasOf, unpack } from "./raster.js";
import { percent } from "./words.js";

const DOUBTFUL = 0.9;
const MOST_BARS = 12;

function bar(name, share, unsure) {
  const track = html("span", { class: "track" }, html("i", { style: { height: `${100 * share}%` } }));
  return html("li", { class: unsure && "unsure" }, percent(share), track, html("b", {}, name));
}

/** A bar for each character that was read or, from a classifier, for each of the likeliest classes. */
function bars({ numbers, probabilities, text, sure }) {
  if (numbers) {
    const characters = numbers.flatMap((number) => number.characters);
    return characters.map((each) => bar(each.text, each.confidence, each.confidence < DOUBTFUL));
  }
  const classes = Object.entries(probabilities);
  const shown = classes.length > MOST_BARS ? classes.sort((a, b) => b[1] - a[1]).slice(0, MOST_BARS) : classes;
  return shown.map(([name, share]) => bar(name, share, name === text && !sure));
}

export function showVerdict(badge, { text, sure, confidence }) {
  badge.className = sure ? "badge" : "badge unsure";
  badge.textContent = text ? `${sure ? "Sure" : "Unsure"} · ${percent(confidence, 1)}` : "Nothing to read";
}

/** `ui` has the parts pad, clear, reading, verdict, bars and padProblem, and may have seen. */
export function sketching(ui, hint, model) {
  const read = latest(() =>
    attempt(ui.padProblem, async () => {
      const result = pad.strokes.length ? await post("sketch", pad.picture(), { model: model() }) : null;
      ui.reading.textContent = result?.text ?? "";
      ui.bars.replaceChildren(...(result ? bars(result) : []));
      ui.seen?.replaceChildren(result ? canvasOf(unpack(result.seen)[0], undefined, { class: "pixels" }) : "");
      if (result) showVerdict(ui.verdict, result);
      else ui.verdict.textContent = "";
    }),
  );
  const pad = new Pad(ui.pad, hint, read);
  ui.clear.addEventListener("click", () => pad.clear());
  return { pad, read };
}
