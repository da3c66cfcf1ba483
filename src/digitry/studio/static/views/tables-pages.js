// Tables: the list of pages, and adding files to it.

import { objectUrl, post } from "../js/api.js";
import { html, latest, showProblem } from "../js/dom.js";
import { inMemory, takePictures } from "../js/files.js";
import { plural } from "../js/words.js";

const POLL = 1500;

export class PageList {
  #items = new Map();
  #thumbnails = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      this.#thumbnails.unobserve(target);
      // Without its thumbnail, a page still has its name.
      objectUrl(`review/pages/${target.dataset.page}/picture`, { query: { small: true } }).then((url) => (target.src = url), () => {});
    }
  });

  constructor(element, onOpen) {
    Object.assign(this, { element, onOpen });
  }

  show(pages) {
    const items = new Map(pages.map((page) => [page.id, this.#items.get(page.id) ?? this.#build(page)]));
    for (const [id, item] of this.#items) if (!items.has(id)) URL.revokeObjectURL(item.querySelector("img").src);
    if ([...items.keys()].join() !== [...this.#items.keys()].join()) this.element.replaceChildren(...items.values());
    this.#items = items;
    pages.forEach((page) => this.paint(page));
  }

  #build({ id, title, pictured }) {
    const image = html("img", { alt: "", "data-page": id });
    if (pictured) this.#thumbnails.observe(image);
    return html("li", {}, html("button", { onclick: () => this.onOpen(id) },
      image, html("span", { class: "name" }, title), html("span", { class: "badge" }), html("small", { class: "flag" })));
  }

  paint({ id, doubtful, flags }) {
    const [badge, flag] = this.#items.get(id).querySelectorAll(".badge, .flag");
    const state = doubtful ? `${doubtful} to check` : flags.length ? "" : "no doubts";
    if (badge.textContent !== state) Object.assign(badge, { textContent: state, className: `badge ${doubtful ? "unsure" : "finished"}` });
    if (flag.textContent !== flags.join("; ")) flag.textContent = flags.join("; ");
  }

  mark(id) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const item = this.#items.get(id);
    if (!item) return;
    item.firstChild.setAttribute("aria-current", "page");
    const { clientWidth, clientHeight } = this.element;
    this.element.scrollTo(item.offsetLeft - (clientWidth - item.offsetWidth) / 2, item.offsetTop - (clientHeight - item.offsetHeight) / 2);
  }
}

/** Files are read one after another. `onTaken` returns the function that is given the id of their first page. */
export function takePages(root, ui, { options, refresh, onTaken }) {
  const waiting = [];
  const upload = latest(async () => {
    const [problems, notes, polling] = [[], [], setInterval(refresh, POLL)];
    let added = 0;
    ui.uploadProblem.textContent = "";
    for (; waiting.length; waiting.shift()) {
      const [{ file, show }] = waiting;
      ui.uploading.textContent = `Reading ${file.name}…${waiting.length > 1 ? ` ${waiting.length - 1} more to come.` : ""}`;
      ui.uploading.classList.add("working");
      try {
        const outcome = await post("review/pages", await inMemory(file), { name: file.name, ...options() });
        added += outcome.added.length;
        if (outcome.known.length) notes.push(`${file.name}${outcome.added.length ? `: ${plural(outcome.known.length, "page")} of it` : ""} was on the desk already.`);
        await refresh();
        show(outcome.added[0] ?? outcome.known[0]);
      } catch (error) {
        problems.push(error.message.toLowerCase().includes(file.name.toLowerCase()) ? error.message : `${file.name}: ${error.message}`);
        showProblem(ui.uploadProblem, { message: problems.join("\n") });
      }
    }
    clearInterval(polling);
    ui.uploading.classList.remove("working");
    ui.uploading.textContent = [added > 1 && `Added ${plural(added, "page")}.`, ...notes].filter(Boolean).join(" ");
  });

  takePictures(root, (files) => {
    const show = onTaken();
    files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    waiting.push(...files.map((file) => ({ file, show })));
    upload();
  }, { multiple: true, problem: ui.uploadProblem });
  ui.dismiss.addEventListener("click", () => (ui.uploadProblem.textContent = ui.uploading.textContent = ""));
  addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
}
