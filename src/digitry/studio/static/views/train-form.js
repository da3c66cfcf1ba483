// Train: the settings, and the samples that they give.

import { about, post } from "../js/api.js";
import { latest } from "../js/dom.js";
import { attemptForm, checkForm, faultIn } from "../js/forms.js";
import { canvasOf, unpack } from "../js/raster.js";
import { count, flags, given, keywords } from "../js/words.js";
import { fontList } from "./train-fonts.js";
import { inWords, layerSizes, wholeNumber } from "./train-sizes.js";

const NETS = {
  cnn: ["Three convolutions find strokes wherever they lie. The most accurate of the three.", "Dense layers after them", "128"],
  mlp: ["Each neuron sees every pixel, and learns by backpropagation. The quickest to train.", "Hidden layers, such as 300,100", "300"],
  rosenblatt: ["Fixed random links, and one layer that learns by error correction, as in 1958.", "A-units", "128,000"],
};
const DEFAULTS = { alphabet: "0123456789", net: "cnn", plain: false, bias: true };

export function trainingForm(ui, showCode) {
  const fields = ui.form.elements;
  const { limits } = about;
  const fonts = fontList(ui, fields.alphabet, () => preview());
  const sizes = () => layerSizes(fields.hidden.value, fields.net.value);
  fields.epochs.max = limits.epochs;
  let shuffles = 0;

  function options(fonts) {
    const number = (name) => fields[name].value && fields[name].valueAsNumber;
    const { alphabet, plain, net, activation, loss, optimizer, bias } = fields;
    const gradient = net.value !== "rosenblatt" && {
      activation: activation.value,
      loss: loss.value,
      optimizer: optimizer.value,
      learning_rate: number("learning_rate"),
      momentum: number("momentum"),
      bias: bias.checked,
    };
    return given({
      alphabet: alphabet.value,
      fonts,
      plain: plain.checked,
      samples: wholeNumber(fields.samples.value) || "",
      net: net.value,
      hidden: sizes(),
      ...gradient,
      epochs: number("epochs"),
      seed: number("seed"),
    });
  }

  function source() {
    if ([...fields.alphabet.value.trim()].length < 2) throw faultIn(fields.alphabet, "An alphabet needs at least two characters.");
    return fonts.ids();
  }

  async function request() {
    checkForm(ui.form);
    const samples = wholeNumber(fields.samples.value);
    if (!(samples >= limits.fewest_samples && samples <= limits.samples)) {
      throw faultIn(fields.samples, `This must be a whole number from ${count(limits.fewest_samples)} to ${count(limits.samples)}.`);
    }
    if (fields.hidden.value.trim() && !sizes()) {
      const advice = fields.net.value === "rosenblatt" ? "one whole number, such as 64,000" : "sizes such as 300,100, or 0 for no hidden layer";
      throw faultIn(fields.hidden, `This must be ${advice}.`);
    }
    return options(await source());
  }

  function describe() {
    [ui.netNote.textContent, ui.hiddenTitle.textContent, fields.hidden.placeholder] = NETS[fields.net.value];
    ui.gradient.hidden = ui.gradient.disabled = fields.net.value === "rosenblatt";
    ui.hiddenNote.hidden = !sizes();
    ui.hiddenNote.textContent = sizes() && inWords(sizes(), fields.net.value);
    const set = Object.fromEntries(Object.entries(options(fonts.paths())).filter(([name, value]) => DEFAULTS[name] !== value));
    const hidden = set.hidden ? { hidden: set.hidden.join() || 0 } : {};
    showCode({
      Command: ["digitry train", ...flags({ ...set, ...hidden }), "-o model.safetensors"].join(" "),
      Python: `import digitry\n\nmodel = digitry.train(${keywords(set).join(", ")})\nmodel.save("model.safetensors")`,
    });
  }

  const preview = latest(async () => {
    ui.samples.ariaBusy = true;
    const drawn = await attemptForm(ui.form, ui.sampleProblem, async () =>
      post("samples", { fonts: await source(), alphabet: fields.alphabet.value, plain: fields.plain.checked, seed: shuffles }));
    ui.samples.replaceChildren(...(drawn ? unpack(drawn.pictures) : []).map((picture, n) => canvasOf(picture, undefined, { title: drawn.labels[n] })));
    [ui.samples.hidden, ui.samples.ariaBusy] = [!drawn, false];
    describe();
  });

  ui.form.addEventListener("input", describe);
  ui.form.addEventListener("change", ({ target }) => {
    if (target.name === "net") fields.hidden.value = "";
    if (["alphabet", "plain"].includes(target.name)) preview();
    describe();
  });
  for (const button of ui.form.querySelectorAll("[data-alphabet]")) {
    button.addEventListener("click", () => {
      fields.alphabet.value = button.dataset.alphabet;
      preview();
    });
  }
  // Enter in these two would start a run before its samples have been seen.
  for (const input of [fields.alphabet, ui.fontFilter]) {
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      preview();
    });
  }
  ui.shuffle.addEventListener("click", () => {
    shuffles++;
    preview();
  });
  describe();
  preview();
  return { request };
}
