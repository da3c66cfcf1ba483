// The command or the Python that does what a view does.

import { html, pause } from "./dom.js";

/** Adds the panel to a view. Returns `show({Command: "…", Python: "…"})`, whose keys are the same at each call. */
export function snippet(root) {
  const code = html("code");
  const tabs = html("div", { class: "switch small", role: "radiogroup", "aria-label": "Language", onchange: () => show(versions) });
  const copy = html("button", { class: "plain small", onclick: () => copyText(code, copy) }, "Copy");
  const heading = html("div", { class: "row" }, html("h2", {}, "The same without the studio"), tabs, copy);
  root.append(html("aside", { class: "snippet" }, heading, html("pre", { tabindex: 0 }, code)));
  let versions;

  function show(next) {
    versions = next;
    const tab = (value, n) => html("label", {}, html("input", { type: "radio", name: `${root.id}-language`, value, checked: !n }), value);
    if (!tabs.children.length) tabs.append(...Object.keys(versions).map(tab));
    const text = versions[tabs.querySelector(":checked").value];
    if (code.textContent !== text) code.textContent = text;
  }
  return show;
}

/** Where the clipboard is closed to the page, as it is without HTTPS or localhost, the text is selected instead. */
export async function copyText(element, button) {
  const copied = await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false);
  if (!copied) return getSelection().selectAllChildren(element);
  button.textContent = "Copied";
  await pause(1500);
  button.textContent = "Copy";
}
