// Train: the settings, the fonts, and the samples that they give.

import { about, post } from "../js/api.js";
import { attempt, html, latest } from "../js/dom.js";
import { canvasOf, unpack } from "../js/raster.js";
import { flags, given, keywords } from "../js/words.js";

const NETS = {
  cnn: ["Three convolutions find strokes wherever they lie. The most accurate of the three.", "Dense layers after them", "128"],
  mlp: ["Each neuron sees every pixel, and learns by backpropagation. The quickest to train.", "Hidden layers, such as 300,100", "300"],
  rosenblatt: ["Fixed random links, and one layer that learns by error correction, as in 1958.", "A-units", "128000"],
};
const DEFAULTS = { alphabet: "0123456789", net: "cnn", plain: false, bias: true };

export function trainingForm(ui, showCode) {
  const fields = ui.form.elements;
  const { limits } = about;
  Object.assign(fields.samples, { min: limits.fewest_samples, max: limits.samples });
  fields.epochs.max = limits.epochs;
  let [fonts, fontsFor, shuffles] = [[], null, 0];

  /** The fonts that are ticked, or null if all are. */
  function ticked() {
    const some = fonts.filter((font) => font.box.checked);
    return fontsFor === fields.alphabet.value && some.length < fonts.length ? some : null;
  }

  function options(fontKey) {
    const number = (name) => fields[name].value && fields[name].valueAsNumber;
    const { alphabet, plain, net, hidden, activation, loss, optimizer, bias } = fields;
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
      fonts: ticked()?.map((font) => font[fontKey]),
      plain: plain.checked,
      samples: number("samples"),
      net: net.value,
      hidden: hidden.value.match(/\d+/g)?.map(Number).filter(Boolean),
      ...gradient,
      epochs: number("epochs"),
      seed: number("seed"),
    });
  }

  function request() {
    if (ticked()?.length === 0) throw new Error("Choose at least one font.");
    return options("id");
  }

  function describe() {
    [ui.netNote.textContent, ui.hiddenTitle.textContent, fields.hidden.placeholder] = NETS[fields.net.value];
    ui.gradient.hidden = ui.gradient.disabled = fields.net.value === "rosenblatt";
    ui.fontSummary.textContent = fonts.length ? `Fonts: ${ticked() ? `${ticked().length} of` : "all"} ${fonts.length}` : "Fonts";
    const set = Object.fromEntries(Object.entries(options("path")).filter(([name, value]) => DEFAULTS[name] !== value));
    const hidden = set.hidden ? { hidden: set.hidden.join() || 0 } : {};
    showCode({
      Command: ["digitry train", ...flags({ ...set, ...hidden }), "-o model.safetensors"].join(" "),
      Python: `import digitry\n\nmodel = digitry.train(${keywords(set).join(", ")})\nmodel.save("model.safetensors")`,
    });
  }

  async function listFonts() {
    const alphabet = fields.alphabet.value;
    if (alphabet === fontsFor) return;
    [fonts, fontsFor] = [[], null];
    ui.fontList.replaceChildren();
    fonts = await post("fonts", { alphabet });
    fontsFor = alphabet;
    for (const font of fonts) {
      font.box = html("input", { type: "checkbox", checked: true });
      font.label = html("label", { class: "check", title: font.name }, font.box, html("span", {}, font.name), canvasOf(unpack(font.specimen)[0]));
    }
    ui.fontFilter.value = "";
    ui.fontList.replaceChildren(...fonts.map((font) => font.label));
  }

  const preview = latest(async () => {
    ui.samples.ariaBusy = true;
    const drawn = await attempt(ui.sampleProblem, async () => {
      if ([...fields.alphabet.value.trim()].length < 2) throw new Error("An alphabet needs at least two characters.");
      await listFonts();
      const { alphabet, fonts, plain } = request();
      return post("samples", { alphabet, fonts, plain, seed: shuffles });
    });
    ui.samples.replaceChildren(...(drawn ? unpack(drawn.pictures) : []).map((picture, n) => canvasOf(picture, undefined, { title: drawn.labels[n] })));
    [ui.samples.hidden, ui.samples.ariaBusy] = [!drawn, false];
    describe();
  });

  function tickShown(checked) {
    for (const font of fonts) if (!font.label.hidden) font.box.checked = checked;
    preview();
  }

  ui.form.addEventListener("input", describe);
  ui.form.addEventListener("change", ({ target }) => {
    if (target.name === "net") fields.hidden.value = "";
    if (["alphabet", "plain"].includes(target.name) || ui.fontList.contains(target)) preview();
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
  ui.fontFilter.addEventListener("input", () => {
    for (const font of fonts) font.label.hidden = !font.name.toLowerCase().includes(ui.fontFilter.value.toLowerCase());
  });
  ui.allFonts.addEventListener("click", () => tickShown(true));
  ui.noFonts.addEventListener("click", () => tickShown(false));
  ui.shuffle.addEventListener("click", () => {
    shuffles++;
    preview();
  });
  describe();
  preview();
  return { request };
}
