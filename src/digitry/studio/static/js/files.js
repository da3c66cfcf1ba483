// Taking files: dropped, pasted, chosen or photographed.

import { about, fetchFile } from "./api.js";
import { photograph } from "./camera.js";
import { html, isShown, showProblem } from "./dom.js";

const CAPTURES = "capture" in HTMLInputElement.prototype;
const PICTURES = "image/*,.heic,.heif,.tif,.tiff,.pdf,.pgm,.ppm";

export function pickFiles(attributes, take) {
  const input = html("input", { type: "file", ...attributes, onchange: () => input.files.length && take([...input.files]) });
  input.click();
}

/** A copy that can be sent again even if the file is then changed, as a camera's latest frame is. */
export async function inMemory(file) {
  if (file.size > about.limits.upload_bytes) return file;
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be opened. It may be a folder, or have been moved.`);
  });
  return new File([bytes], file.name, { type: file.type });
}

/**
 * Calls `take(files)`. Buttons in the view have `data-take`: "choose", "camera", or the name of an example.
 * A failure is told in `problem`, if that is given.
 */
export function takePictures(root, take, { multiple = false, problem } = {}) {
  const tell = (job) => job().catch((error) => (problem ? showProblem(problem, error) : Promise.reject(error)));
  const taken = (files) => tell(async () => take(files));
  function handle(event, files) {
    if (!isShown(root) || !files.length) return;
    event.preventDefault();
    taken([...files]);
  }
  addEventListener("dragover", (event) => root.classList.toggle("dragging", isShown(root) && event.dataTransfer.types.includes("Files")));
  addEventListener("dragleave", () => root.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    root.classList.remove("dragging");
    handle(event, event.dataTransfer.files);
  });
  addEventListener("paste", (event) => handle(event, event.clipboardData.files));

  async function fetchFrom(source) {
    if (source === "choose") pickFiles({ accept: PICTURES, multiple }, taken);
    else if (source === "camera" && CAPTURES) pickFiles({ accept: "image/*", capture: "environment" }, taken);
    else if (source === "camera") await photograph().then((photo) => photo && take([photo]));
    else await take([new File([await fetchFile(`/static/examples/${source}`)], source, { type: "image/jpeg" })]);
  }
  for (const button of root.querySelectorAll("[data-take]")) {
    if (button.dataset.take === "camera") button.hidden = !CAPTURES && !navigator.mediaDevices;
    button.addEventListener("click", () => tell(() => fetchFrom(button.dataset.take)));
  }
}
