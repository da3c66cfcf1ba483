// Light and dark, and the theme's colours for canvases, which cannot read CSS.

const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const painters = new Set();
let colours = {};

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** The red, green and blue of a CSS variable. */
export function rgb(name) {
  if (!colours[name]) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3).map(Number);
    probe.remove();
  }
  return colours[name];
}

export const colour = (name) => `rgb(${rgb(name)})`;

export const onThemeChange = (paint) => painters.add(paint);

function apply() {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  else delete root.dataset.theme;
  colours = {};
  painters.forEach((paint) => paint());
}

export function startTheme(button) {
  button.addEventListener("click", () => {
    const usual = system.matches ? "dark" : "light";
    if ((root.dataset.theme ?? usual) === usual) localStorage.theme = system.matches ? "light" : "dark";
    else delete localStorage.theme;
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
