// Taking a photo with a computer's camera. A phone's browser has a better way: see `capture` in files.js.

import { html } from "./dom.js";

const REASONS = {
  NotAllowedError: "The browser was not allowed to use the camera.",
  NotFoundError: "This computer has no camera.",
};

function explain(error) {
  throw new Error(REASONS[error.name] ?? "The camera did not start. Another program may be using it.");
}

/** Shows the camera's picture in a dialog. Gives the photo as a file, or null if none was taken. */
export async function photograph() {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 } } }).catch(explain);
  const video = Object.assign(html("video"), { srcObject: stream, muted: true });
  const buttons = [html("button", { class: "primary", value: "take" }, "Take it"), html("button", {}, "Cancel")];
  const dialog = html("dialog", { class: "camera", "aria-label": "Camera" },
    html("form", { method: "dialog", class: "stack" }, video, html("div", { class: "row" }, buttons)));
  try {
    document.body.append(dialog);
    await video.play().catch(explain);
    dialog.showModal();
    await new Promise((resolve) => (dialog.onclose = resolve));
    if (dialog.returnValue !== "take") return null;
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    canvas.getContext("2d").drawImage(video, 0, 0);
    return new File([await canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 })], "photo.jpg", { type: "image/jpeg" });
  } finally {
    stream.getTracks().forEach((track) => track.stop());
    dialog.remove();
  }
}
