// The frame: the address chooses a view, which is fetched and started when it is first shown.
// A view NAME is views/NAME.html and views/NAME.js, whose `start(root)` may return a function to call on each showing.

import { connect, fetchFile, UNREACHABLE } from "./api.js";
import { html, latest } from "./dom.js";
import { startTheme } from "./theme.js";

const VIEWS = {
  read: { draw: "Draw", photo: "Photo" },
  tables: { tables: "Tables" },
  train: { train: "Train" },
  explore: { neuron: "Neuron", points: "Learning", memory: "Memory", map: "Map", agent: "Agent" },
};
// A browser remembers that a script failed to come, so only a reload helps.
const MISSING = UNREACHABLE.replace("try again", "reload this page");
const connected = connect();
const started = new Map();
const lastShown = {};
const toast = document.getElementById("toast");

function complain(error) {
  toast.firstChild.textContent = error?.message ?? "Something went wrong.";
  toast.hidden = false;
}

async function begin(group, name) {
  const [markup, script] = await Promise.all([fetchFile(`/static/views/${name}.html`), import(`../views/${name}.js`)]).catch(() => {
    throw new Error(MISSING);
  });
  await connected;
  const root = html("section", { class: "view", id: `${name}-view`, hidden: true });
  root.innerHTML = await markup.text();
  for (const place of root.querySelectorAll("[data-include]")) place.prepend(document.getElementById(place.dataset.include).content.cloneNode(true));
  const link = ([other, title]) => html("a", { href: `#${group}/${other}`, "aria-current": other === name && "page" }, title);
  const links = Object.entries(VIEWS[group]).map(link);
  if (links.length > 1) root.querySelector(".intro").append(html("nav", { class: "switch", "aria-label": group }, links));
  document.getElementById("views").append(root);
  started.set(name, { root, shown: script.start(root) });
}

const navigate = latest(async () => {
  const [first, second] = location.hash.slice(1).split("/");
  const group = Object.hasOwn(VIEWS, first) ? first : "read";
  const name = Object.hasOwn(VIEWS[group], second) ? second : (lastShown[group] ?? Object.keys(VIEWS[group])[0]);
  // An address that names only a group means another view each time, so Back could not return to this one.
  history.replaceState(null, "", Object.keys(VIEWS[group]).length > 1 ? `#${group}/${name}` : `#${group}`);
  const wasInside = document.activeElement.closest(".view");
  if (!started.has(name)) await begin(group, name);
  lastShown[group] = name;
  toast.hidden = true;
  started.forEach(({ root }, other) => (root.hidden = other !== name));
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.hash === `#${group}` ? "page" : null;
  document.title = `${VIEWS[group][name]} · digitry studio`;
  const { root, shown } = started.get(name);
  if (wasInside) root.querySelector(".switch [aria-current]")?.focus();
  scrollTo(0, 0);
  Promise.resolve(shown?.()).catch(complain);
});

addEventListener("unhandledrejection", (event) => complain(event.reason));
// A file that misses its place must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
toast.lastChild.addEventListener("click", () => (toast.hidden = true));
startTheme(document.getElementById("theme"));
addEventListener("hashchange", () => navigate().catch(complain));
Promise.all([connected, navigate()]).catch(complain);
