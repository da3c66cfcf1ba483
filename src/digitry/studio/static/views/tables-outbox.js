// Tables: answers on their way to the server. They go one at a time, in order, and typing never waits for them.

import { put } from "../js/api.js";

const RETRY = 2000;
const LEFT_OVER = "unsaved-answers";

export class Outbox {
  /** Each has a `page`, `answers` and `where`. Those of a tab that was closed too soon come first. */
  pending = JSON.parse(localStorage[LEFT_OVER] ?? "[]");
  /** Why the first cannot be saved for now. */
  failure = null;
  #sending = null;
  #timer;

  constructor({ onSaved, onRefused, onChange, beforeClosing }) {
    Object.assign(this, { onSaved, onRefused, onChange });
    delete localStorage[LEFT_OVER];
    addEventListener("beforeunload", (event) => this.failure && event.preventDefault());
    addEventListener("pagehide", () => {
      beforeClosing();
      if (this.pending.length) localStorage[LEFT_OVER] = JSON.stringify([...JSON.parse(localStorage[LEFT_OVER] ?? "[]"), ...this.pending]);
    });
  }

  add(item) {
    this.pending.push(item);
    this.#send();
    this.onChange();
  }

  /** Waits until all is saved, and fails if it cannot be. */
  async emptied() {
    await this.#send();
    if (this.failure) throw this.failure;
  }

  #send() {
    clearTimeout(this.#timer);
    if (!this.pending.length) return null;
    return (this.#sending ??= this.#work());
  }

  async #work() {
    do {
      const [item] = this.pending;
      const outcome = await put(`review/pages/${item.page}/cells`, item.answers).catch((error) => error);
      const failed = outcome instanceof Error;
      const lasting = outcome.status < 500 && ![408, 429].includes(outcome.status);
      this.failure = failed && !lasting ? outcome : null;
      if (this.failure) this.#timer = setTimeout(() => this.#send(), RETRY);
      else (failed ? this.onRefused : this.onSaved)(this.pending.shift(), outcome);
      this.onChange();
    } while (this.pending.length && !this.failure);
    this.#sending = null;
  }
}
