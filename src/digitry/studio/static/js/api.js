// Calling the server. A failure is an Error whose message is fit to show.

import { html } from "./dom.js";
import { given } from "./words.js";

const UNREACHABLE = "The studio does not answer. Check that “digitry studio” is still running, then try again.";
let unlocking = null;

/** What the server says of itself, with its limits. It is filled before any view starts. */
export const about = {};

export const hasToken = () => Boolean(localStorage.token);

export async function connect() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.token = token;
    history.replaceState(null, "", location.pathname);
  }
  Object.assign(about, await get("about"));
}

function askForToken() {
  const dialog = document.getElementById("unlock");
  dialog.querySelector(".problem").hidden = !hasToken();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      localStorage.token = dialog.querySelector("input").value.trim();
      unlocking = null;
      resolve();
    };
  });
}

export const address = (path, query = {}) => `/api/${path}?${new URLSearchParams(given(query))}`.replace(/\?$/, "");

/** A Blob or bytes go as they are, and any other body as JSON. */
async function send(method, path, body, query) {
  const headers = hasToken() ? { Authorization: `Bearer ${localStorage.token}` } : {};
  const raw = body === undefined || body instanceof Blob || ArrayBuffer.isView(body);
  if (!raw) headers["Content-Type"] = "application/json";
  if (body?.size > about.limits?.upload_bytes) {
    throw new Error(`${body.name} is over the limit of ${about.limits.upload_bytes / 1e6} MB.`);
  }
  if (body?.size === 0) throw new Error(`${body.name} is empty.`);
  const response = await fetch(address(path, query), { method, headers, body: raw ? body : JSON.stringify(body) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 401) {
    await (unlocking ??= askForToken());
    return send(method, path, body, query);
  }
  if (!response.ok) {
    const { error } = await response.json().catch(() => ({ error: `the studio answered ${response.status}` }));
    throw Object.assign(new Error(sentence(error)), { status: response.status });
  }
  return response;
}

/** The library's messages start with what they are about, which may be a file's name, so that keeps its case. */
export const sentence = (message) =>
  `${message.replace(/^the picture: /, "the picture ").replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}.`;

export const get = async (path, query) => (await send("GET", path, undefined, query)).json();
export const post = async (path, body, query) => (await send("POST", path, body, query)).json();
export const put = async (path, body) => (await send("PUT", path, body)).json();
export const remove = (path) => send("DELETE", path);

/** A URL for what the server gives. A plain link could not bear the token. */
export const objectUrl = async (path, { body, query } = {}) =>
  URL.createObjectURL(await (await send(body ? "POST" : "GET", path, body, query)).blob());

export async function download(name, path, options) {
  const href = await objectUrl(path, options);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
