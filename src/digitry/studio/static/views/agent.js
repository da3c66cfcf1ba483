// Explore: an agent learns to balance a pole. While it practises, the page plays its latest episode.

import { post } from "../js/api.js";
import { chart } from "../js/chart.js";
import { attempt, isShown, latest, nextFrame, parts, pause, showFigures } from "../js/dom.js";
import { snippet } from "../js/snippet.js";
import { count } from "../js/words.js";

const [STEPS, MOST_STEPS] = [1000, 60_000];
const MILLISECONDS_A_FRAME = 20;
// A good episode lasts ten seconds. A newer one takes over after this many frames, so that progress shows.
const FRAMES_TO_WATCH = 120;
const MASTERY = 450;
const newSeed = () => Math.floor(Math.random() * 2 ** 30);

export function start(root) {
  const ui = parts(root);
  const drawReturns = chart(ui.returns, { label: "Mean steps balanced", xs: [0, 10_000], ys: [0, 500], xText: (steps) => (steps ? `${steps / 1000}k` : "0") });
  let [seed, episode, playing] = [newSeed(), null, false];
  snippet(root)({
    Python: `from digitry.nets import Agent

agent = Agent().fit("CartPole-v1", steps=25_000)
print(agent.evaluate("CartPole-v1", episodes=5))`,
  });

  const watch = latest(async () => {
    const [shown, began] = [episode, performance.now()];
    ui.caption.textContent = shown.steps ? `After ${count(shown.steps)} steps of practice` : "Before any practice, it pushes at random";
    for (let n = 0; n < shown.frames.length; n = Math.floor((performance.now() - began) / MILLISECONDS_A_FRAME)) {
      if (!isShown(root) || shown.seed !== seed || (episode !== shown && n > FRAMES_TO_WATCH)) return;
      const [place, angle, action] = shown.frames[n];
      ui.cart.setAttribute("transform", `translate(${100 * place})`);
      ui.pole.setAttribute("transform", `rotate(${(angle * 180) / Math.PI})`);
      ui.push.textContent = action ? "→" : "←";
      ui.outcome.textContent = `Step ${n + 1}`;
      await nextFrame();
    }
    ui.push.textContent = "";
    ui.outcome.textContent = shown.fell ? `It failed after ${shown.frames.length} steps.` : `It balanced for all ${shown.frames.length} steps.`;
    await pause(500);
  });

  const practise = latest(async () => {
    const mine = seed;
    const result = await attempt(ui.problem, () => post("explore/agent", { seed, steps: playing ? STEPS : 0 }));
    if (mine !== seed) return;
    const mean = result?.returns.at(-1)?.[1];
    if (!result || !isShown(root) || result.steps >= MOST_STEPS || (mean > MASTERY && !result.fell)) play(false);
    if (!result) return;
    episode = { ...result, seed };
    drawReturns(result.returns);
    showFigures(ui.figures, { "Steps of practice": count(result.steps), "Stays up for": mean ? `${Math.round(mean)} steps` : "–" });
    watch();
    if (playing) pause(400).then(() => playing && practise());
  });

  function play(wanted) {
    playing = wanted;
    ui.play.textContent = playing ? "Pause" : "Practise";
    if (playing) practise();
  }

  ui.play.addEventListener("click", () => play(!playing));
  ui.replay.addEventListener("click", () => episode && watch());
  ui.reset.addEventListener("click", () => {
    seed = newSeed();
    practise();
  });
  return () => episode || practise();
}
