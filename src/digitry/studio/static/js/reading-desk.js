// What the Photo and Table views share: a file, its page, a model, and reading again when any of them changes.

import { address, hasToken, post } from "./api.js";
import { attempt, html, latest, range } from "./dom.js";
import { takePictures } from "./files.js";
import { modelMenu } from "./models.js";
import { MarkedPicture } from "./picture.js";
import { flags, given, keywords, python, shell, shellFile } from "./words.js";

export class ReadingDesk {
  file = null;
  #opened = {};

  /** `ui` has the parts start, desk, picture, name, page, model, results and problem. */
  constructor(root, ui, { route, options = () => ({}), onFile, onChange, onResult }) {
    Object.assign(this, { ui, route, options, onChange, onResult });
    this.picture = new MarkedPicture(ui.picture);
    this.menu = modelMenu(ui.model, "reader", () => this.read());
    ui.page.addEventListener("change", () => this.read());
    takePictures(root, ([file]) => {
      if (onFile?.() === false) return;
      this.file = file;
      ui.page.replaceChildren();
      this.read();
    });
  }

  get #page() {
    return this.ui.page.length > 1 ? { page: this.ui.page.value } : {};
  }

  read = latest(async () => {
    const { ui, file } = this;
    this.onChange();
    if (!file) return;
    ui.results.ariaBusy = ui.start.ariaBusy = true;
    const result = await attempt(ui.problem, async () => {
      if (this.#opened.file !== file || this.#opened.page !== ui.page.value) await this.#open(file);
      return post(this.route, file, { ...this.options(), ...this.#page, model: ui.model.value });
    });
    ui.desk.hidden = this.#opened.file !== file;
    ui.start.hidden = !ui.desk.hidden;
    this.onResult(result);
    ui.results.ariaBusy = ui.start.ariaBusy = false;
  });

  async #open(file) {
    const { ui } = this;
    const pages = await this.picture.open(file, ui.page.value);
    if (file !== this.file) return;
    if (!ui.page.length) ui.page.append(...range(pages).map((n) => html("option", { value: n + 1 }, `Page ${n + 1} of ${pages}`)));
    this.#opened = { file, page: ui.page.value };
    ui.name.textContent = file.name;
    [ui.page.hidden, ui.start.hidden, ui.desk.hidden] = [pages < 2, true, false];
    this.onResult();
  }

  /** The same reading from a shell, from Python, and over HTTP. */
  versions(example, call, attribute, ...more) {
    const name = this.file?.name ?? example;
    const options = { ...given(this.options()), ...this.menu.byFile };
    const url = location.origin + address(this.route, { ...this.options(), ...this.#page, ...this.menu.byId });
    const source = this.#page.page ? `digitry.load_image(${python(name)}, page=${this.#page.page})` : python(name);
    const token = hasToken() ? ' -H "Authorization: Bearer $TOKEN"' : "";
    return {
      Command: ["digitry", this.route, ...flags(options), shellFile(name), ...more].join(" "),
      Python: `import digitry\n\nprint(digitry.${call}(${[source, ...keywords(options)].join(", ")}).${attribute})`,
      curl: `curl${token} --data-binary ${shell(`@${name}`)} ${shell(url)}`,
    };
  }
}
