// Read: the drawing pad.

import { parts } from "../js/dom.js";
import { modelMenu } from "../js/models.js";
import { sketching } from "../js/sketching.js";
import { snippet } from "../js/snippet.js";
import { flags, keywords } from "../js/words.js";

const EXAMPLES = ["365", "3.14", "1729", "-40", "9:45", "2048", "0.57"];

export function start(root) {
  const ui = parts(root);
  const showCode = snippet(root);
  const { pad, read } = sketching(ui, "Draw here", () => ui.model.value);
  const menu = modelMenu(ui.model, "pad", () => {
    pad.oneGlyph = menu.model.kind === "classifier";
    ui.barsTitle.textContent = pad.oneGlyph ? "Probability of each class" : "Confidence in each digit";
    const [job, attribute] = pad.oneGlyph ? ["classify", "probabilities"] : ["read", "text"];
    const options = { ...(pad.oneGlyph ? {} : { single: true }), ...menu.byFile };
    showCode({
      Command: ["digitry", job, ...flags(options), "drawing.png"].join(" "),
      Python: `import digitry\n\nprint(digitry.${job}(${['"drawing.png"', ...keywords(options)].join(", ")}).${attribute})`,
    });
    read();
  });

  let examples = 0;
  ui.undo.addEventListener("click", () => pad.undo());
  ui.example.addEventListener("click", () => {
    const text = EXAMPLES[examples++ % EXAMPLES.length];
    return pad.write(pad.oneGlyph ? text.at(-1) : text, true);
  });
  return () => menu.refresh();
}
