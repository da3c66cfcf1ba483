// Explore: one step of learning, with every rule and number that is needed to check it on paper.

import { html } from "../js/dom.js";

/** Each activation's f and f′. */
const FUNCTIONS = {
  tanh: ["tanh(sum)", "1 − output²"],
  logistic: ["1 / (1 + e^−sum)", "output · (1 − output)"],
  relu: ["max(sum, 0)", "1 if sum > 0, else 0"],
  step: ["1 if sum ≥ 0, else 0"],
};

const signed = (number) => `${number <= -0.00005 ? "−" : " "}${Math.abs(number).toFixed(4)}`;

/** The terms and descriptions of a list, in the order of the calculation. */
export function stepRules({ layers }, rate) {
  const activation = ({ activation: name }) => `${name}: f = ${FUNCTIONS[name].join(", and f′ = ")}`;
  const [last, deep] = [layers.at(-1), layers.length > 1];
  const rules = {
    Sum: `sum = Σ weight · input + bias. The inputs are x and y${deep ? ", or the outputs of the layer before" : ""}. Then output = f(sum)`,
    ...(deep && { "Hidden neurons": activation(layers[0]) }),
    "Output neuron": activation(last),
    "δ": deep
      ? "(ideal − output) · f′ at the output neuron. At a hidden one, (Σ weight · δ over the next layer) · f′, with the weights before the step"
      : "ideal − output, so a right answer changes nothing",
    Changes: `Δw = ε · δ · its input, with ε = ${rate}. A bias is a weight whose input is always 1, so Δbias = ε · δ`,
  };
  return Object.entries(rules).flatMap(([term, rule]) => [html("dt", {}, term), html("dd", {}, `${rule}.`)]);
}

/** A row for each neuron, in the order of the forward pass. */
export function stepRows({ layers, before }) {
  return layers.flatMap((trace, layer) =>
    trace.sums.map((sum, n) => {
      const figure = (label, value) => html("td", { class: "number", "data-label": label }, value === undefined ? "–" : signed(value));
      const column = (label, table) =>
        html("td", { "data-label": label }, table.map((row, link) => signed(row[n]) + (link === 3 ? "\n" : " ")).join("").trimEnd());
      return html("tr", {},
        html("th", { scope: "row" }, layer === layers.length - 1 ? "output" : `hidden ${layer + 1}.${n + 1}`),
        column("Weights before", before[layer].weights),
        figure("Bias before", before[layer].biases[n]),
        figure("Sum", sum),
        figure("Output", trace.outputs[n]),
        figure("f′", trace.slopes?.[n]),
        figure("δ", trace.deltas[n]),
        column("Δw", trace.weight_changes),
        figure("Δbias", trace.bias_changes[n]),
      );
    }),
  );
}
