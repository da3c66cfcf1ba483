// Calling the server. A failure is an Error whose message is fit to show. One that the server gave has its `status`,
// and as `subject` the word that it starts with, which is often the name of an option.

import { html } from "./dom.js";
import { given } from "./words.js";

export const UNREACHABLE = "The studio does not answer. Check that “digitry studio” is still running, then try again.";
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

/** A list repeats its parameter. */
export function address(path, query = {}) {
  const pairs = Object.entries(given(query)).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `/api/${path}?${new URLSearchParams(pairs)}`.replace(/\?$/, "");
}

function unreachable() {
  throw new Error(UNREACHABLE);
}

/** One of the page's own files, as a Blob. */
export const fetchFile = (url) => fetch(url).then((response) => (response.ok ? response.blob() : Promise.reject())).catch(unreachable);

/** A Blob or bytes go as they are, and any other body as JSON. */
async function send(method, path, body, query) {
  const headers = hasToken() ? { Authorization: `Bearer ${localStorage.token}` } : {};
  const raw = body === undefined || body instanceof Blob || ArrayBuffer.isView(body);
  if (!raw) headers["Content-Type"] = "application/json";
  if (body?.size > about.limits?.upload_bytes) {
    throw new Error(`${body.name} is over the limit of ${about.limits.upload_bytes / 1e6} MB.`);
  }
  if (body?.size === 0) throw new Error(`${body.name} is empty.`);
  const response = await fetch(address(path, query), { method, headers, body: raw ? body : JSON.stringify(body) }).catch(unreachable);
  if (response.status === 401) {
    await (unlocking ??= askForToken());
    return send(method, path, body, query);
  }
  if (!response.ok) {
    const { error } = await response.json().catch(() => ({ error: `the studio answered ${response.status}` }));
    throw Object.assign(new Error(sentence(error)), { status: response.status, subject: error.match(/^(?:the |an? )?(\w*)/)[1] });
  }
  return response;
}

/** The library's messages start with what they are about, which may be a file's name, so that keeps its case. */
export const sentence = (message) =>
  `${message.replace(/^the picture: /, "the picture ").replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}.`;

export const get = async (path, query) => (await send("GET", path, undefined, query)).json().catch(unreachable);
export const post = async (path, body, query) => (await send("POST", path, body, query)).json().catch(unreachable);
export const put = async (path, body) => (await send("PUT", path, body)).json().catch(unreachable);
export const remove = (path) => send("DELETE", path);

/** A URL for what the server gives. A plain link could not bear the token. */
export const objectUrl = async (path, { body, query } = {}) =>
  URL.createObjectURL(await (await send(body ? "POST" : "GET", path, body, query)).blob().catch(unreachable));

function offer(name, href) {
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const save = (name, blob) => offer(name, URL.createObjectURL(blob));

export const download = async (name, path, options) => offer(name, await objectUrl(path, options));
