// Explore: one neuron, set up as the seaside example.

import { post } from "../js/api.js";
import { chart } from "../js/chart.js";
import { attempt, html, latest, parts, refill, svg } from "../js/dom.js";
import { snippet } from "../js/snippet.js";
import { keywords, python } from "../js/words.js";

const REASONS = [["Good weather", 5, true], ["A free day", 4, false], ["A friend comes", 1, false], ["A full tank", 1, true]];
const RULES = { step: "1 if sum ≥ b, else 0", logistic: "1 / (1 + e^(−a·(sum − b)))", tanh: "tanh((sum − b) / a)" };
const short = (number) => `${+number.toFixed(2)}`.replace("-", "−");

function diagram({ weights, inputs, threshold }, { sum, output, fires }) {
  const node = (x, y, r, on, text, kind) => [svg("circle", { class: on ? "node on" : "node", cx: x, cy: y, r }), svg("text", { x, y, class: kind }, text)];
  const rowOf = (n) => 32 + 62 * n;
  const link = (weight, n) =>
    svg("path", {
      class: `link ${weight < 0 ? "negative" : ""} ${inputs[n] ? "" : "idle"}`,
      "stroke-width": 1 + 1.5 * Math.abs(weight),
      d: `M124 ${rowOf(n)}H170C235 ${rowOf(n)} 225 125 300 125`,
    });
  return [
    ...weights.map(link),
    svg("path", { class: fires ? "link" : "link idle", "stroke-width": 4, d: "M300 125H440" }),
    ...weights.flatMap((weight, n) => [
      svg("text", { class: "caption", x: 48, y: rowOf(n) }, REASONS[n][0]),
      svg("text", { class: "weight", x: 170, y: rowOf(n) - 9 - 0.75 * Math.abs(weight) }, `× ${short(weight)}`),
      ...node(124, rowOf(n), 18, inputs[n], inputs[n]),
    ]),
    ...node(310, 125, 44, false, short(sum), "large"),
    ...node(440, 125, 30, fires, short(output)),
    svg("text", { class: "caption", x: 310, y: 66 }, "sum"),
    svg("text", { class: "caption", x: 310, y: 186 }, `${fires ? "reaches" : "is under"} ${short(threshold)}`),
    svg("text", { class: "caption", x: 440, y: 80 }, "output"),
  ];
}

export function start(root) {
  const ui = parts(root);
  const showCode = snippet(root);
  const drawCurve = chart(ui.curve, { label: "The activation function", ys: [0, 1] });
  ui.sliders.prepend(...REASONS.flatMap(([name, value, checked]) => [
    html("label", { class: "check" }, html("input", { type: "checkbox", name: "input", checked }), name),
    html("input", { type: "range", name: "weight", min: -6, max: 6, step: 0.5, value, "aria-label": `Weight of ${name.toLowerCase()}` }),
    html("output"),
  ]));
  const fields = ui.form.elements;

  function dayButton({ inputs, fires }, today) {
    const choose = () => {
      inputs.forEach((value, n) => (fields.input[n].checked = value));
      update();
    };
    const reasons = REASONS.filter((_, n) => inputs[n]).map(([name]) => name).join(", ") || "No reason at all";
    const title = `${reasons}: ${fires ? "we go" : "we stay"}`;
    const attributes = { class: fires && "fires", title, "aria-label": title, "aria-pressed": `${`${inputs}` === `${today}`}` };
    return html("button", { ...attributes, "data-key": inputs.join(""), onclick: choose }, inputs.join(" "));
  }

  const update = latest(() =>
    attempt(ui.problem, async () => {
      const weights = [...fields.weight].map((slider) => slider.valueAsNumber);
      const inputs = [...fields.input].map((box) => Number(box.checked));
      const [threshold, activation] = [fields.threshold.valueAsNumber, fields.activation.value];
      fields.a.disabled = activation === "step";
      const shape = { threshold, ...(fields.a.disabled ? {} : { activation, a: fields.a.valueAsNumber }) };
      for (const output of ui.sliders.querySelectorAll("output")) output.textContent = short(output.previousElementSibling.valueAsNumber);
      showCode({
        Python: `from digitry.nets import Neuron

sea = Neuron(${keywords({ weights, ...shape }).join(", ")})
print(sea.sums(${python([inputs])}), sea.output(${python([inputs])}))`,
      });
      const result = await post("explore/neuron", { weights, inputs, ...shape });
      ui.verdict.textContent = result.fires ? "Yes, we go to the sea." : "No, we stay at home.";
      ui.formula.textContent = `sum = ${weights.map((weight, n) => `${inputs[n]}·${weight}`).join(" + ")} = ${result.sum}\noutput = ${RULES[activation]}, with b = ${threshold}`;
      ui.diagram.replaceChildren(...diagram({ weights, inputs, threshold }, result));
      refill(ui.cases, result.cases.map((day) => dayButton(day, inputs)));
      drawCurve(result.curve, { mark: [result.sum, result.output] });
    }),
  );
  ui.form.addEventListener("input", update);
  ui.form.addEventListener("reset", () => setTimeout(update));
  return update;
}
