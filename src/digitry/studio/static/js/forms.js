// Checking a form, and telling what is wrong beside the field that it is about.

import { attempt, html } from "./dom.js";
import { count } from "./words.js";

const FIELD_NAMES = { minimum: "min", maximum: "max" };
/** For each place of `attemptForm`, the function that takes its last note away. */
const removers = new WeakMap();

export const faultIn = (field, message) => Object.assign(new Error(message), { field });

function reason({ validity, min, max, title, validationMessage }) {
  if (validity.badInput) return "This is not a number.";
  if (validity.valueMissing) return "This is needed.";
  if (validity.rangeUnderflow) return `This must be at least ${count(Number(min))}.`;
  if (validity.rangeOverflow) return `This must be at most ${count(Number(max))}.`;
  if (validity.stepMismatch) return "This must be a whole number.";
  return title || validationMessage;
}

/** Throws for the first field that breaks its own rules. The browser would say nothing of one that is folded away. */
export function checkForm(form) {
  const field = [...form.elements].find((each) => each.willValidate && !each.validity.valid);
  if (field) throw faultIn(field, reason(field));
}

/** The server's messages start with the option that they are about. Of several such fields, they quote the value. */
function culprit(form, { subject, message }) {
  const named = [...form.elements].filter((field) => field.name === (FIELD_NAMES[subject] ?? subject) && field.willValidate);
  return named.find((field) => field.value && message.includes(field.value)) ?? named[0];
}

/** Puts a note beside the field, until that is edited. Returns a function that removes it. */
function blame(field, message) {
  const plain = message.replace(/^[a-z_]+: (should|must|needs|is)\b/, "This $1").replace(/^[a-z_]+: (.)/, (_, first) => first.toUpperCase());
  const [note, holder] = [html("p", { class: "problem fault", role: "alert" }, plain), field.closest("label, .row")];
  function remove() {
    if (note.isConnected) field.ariaInvalid = null;
    note.remove();
  }
  if (holder.nextElementSibling?.matches(".fault")) holder.nextElementSibling.remove();
  holder.after(note);
  field.closest("details")?.setAttribute("open", "");
  field.ariaInvalid = true;
  field.addEventListener("input", remove, { once: true });
  note.scrollIntoView({ block: "nearest" });
  return remove;
}

/** As `attempt`, but only a failure that is about no field of `form` is told in `place`. */
export const attemptForm = (form, place, job) =>
  attempt(place, async () => {
    try {
      return await Promise.resolve().then(job).finally(() => removers.get(place)?.());
    } catch (error) {
      const field = error.field ?? culprit(form, error);
      if (!field) throw error;
      removers.set(place, blame(field, error.message));
    }
  });

/** A field's text or number, or "" if it is empty or disabled. */
export function valueOf(field) {
  if (field.matches(":disabled")) return "";
  if (field.type === "checkbox") return field.checked || "";
  return field.type === "number" ? field.value && field.valueAsNumber : field.value.trim();
}
