// Tables: the samples that answers have made, to look over before tuning.

import { get, post } from "../js/api.js";
import { attempt, html, latest, refill } from "../js/dom.js";
import { count } from "../js/words.js";

/** Returns the function that shows them anew, if they are open. */
export function gallery(ui, onDeleted) {
  let [start, atOnce] = [0, 0];

  const show = latest(() => ui.gallery.open && attempt(ui.sampleProblem, async () => {
    let found = await get("review/samples", { start });
    atOnce = found.at_once;
    if (start && start >= found.count) found = await get("review/samples", { start: (start = Math.max(found.count - atOnce, 0)) });
    refill(ui.samples, found.samples.map(item));
    ui.paging.hidden = found.count <= atOnce && !start;
    ui.shown.textContent = `${count(start + 1)} to ${count(start + found.samples.length)} of ${count(found.count)}`;
    [ui.earlier.disabled, ui.later.disabled] = [!start, start + atOnce >= found.count];
  }));

  const item = ({ path, label, url }, index) =>
    html("li", {},
      url ? html("img", { src: url, alt: "" }) : html("small", {}, "The picture is damaged"),
      html("span", { class: label ? "name" : "soft small" }, label || "no number"),
      html("button", { class: "icon", "data-key": index, "aria-label": `Delete the sample ${label || "with no number"}`, onclick: () => discard(path) }, "×"));

  const discard = (path) => attempt(ui.sampleProblem, () => post("review/samples/deletions", [path]).then(onDeleted));

  for (const [button, direction] of [[ui.earlier, -1], [ui.later, 1]]) {
    button.addEventListener("click", () => {
      start = Math.max(start + direction * atOnce, 0);
      show();
    });
  }
  ui.gallery.addEventListener("toggle", show);
  return show;
}
