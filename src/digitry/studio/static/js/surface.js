// Drawing on an element with a mouse, a pen, a finger or the keyboard.

import { clamp, html } from "./dom.js";

// The usual event is held back until the next frame.
const MOVE = "onpointerrawupdate" in window ? "pointerrawupdate" : "pointermove";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Where an event lies on an element, as shares of its width and height. */
function placeOf(event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [clamp((event.clientX - left) / width, 0, 1), clamp((event.clientY - top) / height, 0, 1)];
}

/**
 * `press` and `move` get a place. The arrow keys move a cursor by `pace` pixels. Space puts its pen down or lifts
 * it; with no `move`, Space is one press. A pointer draws only if `accepts` its first event.
 */
export function surface(element, { press, move, release, accepts = () => true, pace = 12 }) {
  const cursor = element.appendChild(html("i", { class: "cursor" }));
  let [place, pointer] = [[0.5, 0.5], null];
  element.classList.add("surface");
  Object.assign(element, { tabIndex: 0, role: "application" });

  element.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary || !accepts(event)) return;
    element.setPointerCapture((pointer = event.pointerId));
    press(placeOf(event, element));
  });
  element.addEventListener(MOVE, (event) => event.pointerId === pointer && move?.(placeOf(event, element)));
  element.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== pointer) return;
    pointer = null;
    release?.();
  });

  element.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) {
      const size = [element.clientWidth, element.clientHeight];
      place = place.map((share, axis) => clamp(share + (ARROWS[event.key][axis] * pace) / size[axis], 0, 1));
      if (cursor.classList.contains("down")) move(place);
    } else if (event.key === " ") {
      if (!move || cursor.classList.toggle("down")) press(place);
      else release?.();
    } else return;
    event.preventDefault();
    cursor.classList.add("moved");
    Object.assign(cursor.style, { left: `${100 * place[0]}%`, top: `${100 * place[1]}%` });
  });
  element.addEventListener("blur", () => cursor.classList.remove("down"));
}
