// Explore: a Hopfield memory restores a smudged digit.

import { post } from "../js/api.js";
import { chart } from "../js/chart.js";
import { attempt, html, latest, parts, pause, refill } from "../js/dom.js";
import { canvasOf, paint, unpack } from "../js/raster.js";
import { snippet } from "../js/snippet.js";
import { surface } from "../js/surface.js";
import { prefersStillness } from "../js/theme.js";

const [NOISE, BRUSH, FRAME] = [0.15, 1.8, 55];
/** The level of an erased pixel, which is neither ink nor paper. */
const UNKNOWN = 128;

export function start(root) {
  const ui = parts(root);
  const { rule, stored } = ui.form.elements;
  const showCode = snippet(root);
  const drawEnergy = chart(ui.energy, { label: "Energy", xs: [0, 4] });
  let [patterns, digit, cue, version] = [[], 3, null, 0];
  const settings = () => ({ rule: rule.value, stored: Number(stored.value) });

  const recall = latest(() =>
    attempt(ui.problem, async () => {
      const mine = version;
      const pixels = [...cue.levels].map((level) => (level === UNKNOWN ? null : Number(level > 0)));
      ui.outcome.textContent = "Recalling…";
      const result = await post("explore/memory", { ...settings(), cue: pixels }).finally(() => (ui.outcome.textContent = ""));
      const energies = result.energies.map((energy, n) => [n, energy]);
      for (const [n, step] of unpack(result.steps).entries()) {
        if (mine !== version) return;
        paint(ui.recalled, step);
        drawEnergy(energies, { mark: energies[n] });
        if (!prefersStillness()) await pause(FRAME);
      }
      ui.outcome.textContent = result.digit === null ? "A false memory: none of the stored digits." : `It recalls the ${result.digit}.`;
    }),
  );

  /** Give each pixel the level that `change(level, x, y)` returns. */
  function alter(change) {
    if (!cue) return;
    version++;
    cue = { ...cue, levels: cue.levels.map((level, n) => change(level, n % cue.width, Math.floor(n / cue.width))) };
    paint(ui.cue, cue);
  }

  function addNoise() {
    alter((level) => (level !== UNKNOWN && Math.random() < NOISE ? 255 - level : level));
    recall();
  }

  function choose(number) {
    [digit, cue] = [number, patterns[number]];
    const button = (pattern, n) =>
      html("button", { type: "button", "data-key": n, "aria-label": `Digit ${n}`, "aria-pressed": `${n === digit}`, onclick: () => choose(n) }, canvasOf(pattern, undefined, { class: "pixels" }));
    refill(ui.patterns, patterns.map(button));
    addNoise();
  }

  async function store() {
    showCode({
      Python: `import numpy as np
import digitry
from digitry.nets import HopfieldMemory

digits = digitry.font_samples(${stored.value}, plain=True)[0] > 0.5
memory = HopfieldMemory("${rule.value}").fit(digits)
recall = memory.recall(digits[0] ^ (np.random.random(1024) < ${NOISE}))
print(recall.energies, (recall.pattern.round() == digits[0]).all())`,
    });
    await attempt(ui.problem, async () => {
      patterns = unpack((await post("explore/memory", settings())).patterns);
      choose(Math.min(digit, patterns.length - 1));
    });
  }

  const rub = ([across, down]) =>
    alter((level, x, y) => (Math.hypot(x + 0.5 - across * cue.width, y + 0.5 - down * cue.height) < BRUSH ? 255 * (Math.random() < 0.5) : level));
  surface(ui.board, { press: rub, move: rub, release: () => cue && recall() });
  ui.noise.addEventListener("click", () => cue && addNoise());
  ui.half.addEventListener("click", () => {
    if (!cue) return;
    cue = patterns[digit];
    alter((level, _, y) => (y < cue.height / 2 ? level : UNKNOWN));
    recall();
  });
  ui.form.addEventListener("change", store);
  return () => cue || store();
}
