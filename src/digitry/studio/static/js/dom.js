// Making elements. Strings only ever become text nodes and attribute values, never markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(2).filter((child) => child !== false && child != null));
  return element;
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The elements under `root` that have a `data-part`, by its value. */
export const parts = (root) =>
  Object.fromEntries([...root.querySelectorAll("[data-part]")].map((element) => [element.dataset.part, element]));

export const isShown = (element) => element.checkVisibility();

export const range = (count) => [...Array(count).keys()];

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const nextFrame = () => new Promise(requestAnimationFrame);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Fill a list of terms with their figures. */
export function showFigures(list, figures) {
  const entry = ([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value));
  list.replaceChildren(...Object.entries(figures).map(entry));
}

/** Replace what an element holds, and give the focus back to the control with the same `data-key`. */
export function refill(element, children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Run `job` now or, if it is running, once more when it ends. So slow answers neither pile up nor overtake. */
export function latest(job) {
  let running = null;
  let wanted = false;
  async function work() {
    try {
      while (wanted) {
        wanted = false;
        await job();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    wanted = true;
    return (running ??= work());
  };
}

/** A new message is brought into sight. */
export function showProblem(place, { message }) {
  if (place.textContent === message) return;
  place.textContent = message;
  place.scrollIntoView({ block: "nearest" });
}

/** Run `job`, and say in `place` what went wrong, if anything did. */
export async function attempt(place, job) {
  try {
    const result = await job();
    place.textContent = "";
    return result;
  } catch (error) {
    showProblem(place, error);
  }
}
