// Photo: the list of a meter's dials. Its last row is always empty, so that a box can be typed.

import { html } from "../js/dom.js";

export function dialList(list, onChange) {
  const boxOf = (row) => row.querySelector("[name=dial]");
  const filled = () => [...list.querySelectorAll(".dial")].filter((row) => boxOf(row).value.trim());

  function emptyRow() {
    const button = (label, sign, act) =>
      html("button", { type: "button", class: "icon", "aria-label": label, title: label, onclick: () => (act(), onChange()) }, sign);
    const row = html("div", { class: "row dial" },
      html("input", { name: "dial", placeholder: "X,Y,W,H", "aria-label": "A dial’s box", autocomplete: "off" }),
      html("span", { class: "badge" }),
      html("label", { class: "check small" }, html("input", { type: "checkbox", name: "ccw" }), "Anticlockwise"),
      html("span", { class: "push" },
        button("Move this dial up", "↑", () => filled()[filled().indexOf(row) - 1]?.before(row)),
        button("Remove this dial", "×", () => row.remove())),
    );
    return row;
  }

  function tidy() {
    const rows = filled();
    const [spare = emptyRow(), ...others] = [...list.querySelectorAll(".dial")].filter((row) => !rows.includes(row)).reverse();
    others.forEach((row) => row.remove());
    if (spare !== list.lastElementChild) list.append(spare);
  }

  list.addEventListener("change", tidy);
  tidy();
  return {
    fields: () => filled().map(boxOf),
    /** Each as `--dial` takes it. */
    values: () => filled().map((row) => boxOf(row).value.trim() + (row.querySelector("[name=ccw]").checked ? ":ccw" : "")),
    add(box) {
      boxOf(list.lastElementChild).value = box;
      tidy();
    },
    clear() {
      list.replaceChildren(emptyRow());
    },
    show(readings) {
      list.querySelectorAll(".badge").forEach((badge, n) => {
        const { text = "", sure = true } = readings[n] ?? {};
        Object.assign(badge, { textContent: sure ? text : `${text}?`, className: sure ? "badge" : "badge unsure" });
      });
    },
  };
}
