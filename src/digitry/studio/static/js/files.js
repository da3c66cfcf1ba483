// Taking files: dropped, pasted, chosen or photographed.

import { photograph } from "./camera.js";
import { html, isShown } from "./dom.js";

const CAPTURES = "capture" in HTMLInputElement.prototype;
const PICTURES = "image/*,.heic,.heif,.tif,.tiff,.pdf,.pgm,.ppm";

export function pickFiles(attributes, take) {
  const input = html("input", { type: "file", ...attributes, onchange: () => input.files.length && take([...input.files]) });
  input.click();
}

/** Calls `take(files)`. Buttons in the view have `data-take`: "choose", "camera", or the name of an example. */
export function takePictures(root, take, { multiple = false } = {}) {
  function handle(event, files) {
    if (!isShown(root) || !files.length) return;
    event.preventDefault();
    take([...files]);
  }
  addEventListener("dragover", (event) => root.classList.toggle("dragging", isShown(root) && event.dataTransfer.types.includes("Files")));
  addEventListener("dragleave", () => root.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    root.classList.remove("dragging");
    handle(event, event.dataTransfer.files);
  });
  addEventListener("paste", (event) => handle(event, event.clipboardData.files));

  for (const button of root.querySelectorAll("[data-take]")) {
    const source = button.dataset.take;
    button.hidden = source === "camera" && !CAPTURES && !navigator.mediaDevices;
    button.addEventListener("click", async () => {
      if (source === "choose") pickFiles({ accept: PICTURES, multiple }, take);
      else if (source === "camera" && CAPTURES) pickFiles({ accept: "image/*", capture: "environment" }, take);
      else if (source === "camera") await photograph().then((photo) => photo && take([photo]));
      else take([new File([await (await fetch(`/static/examples/${source}`)).blob()], source, { type: "image/jpeg" })]);
    });
  }
}
