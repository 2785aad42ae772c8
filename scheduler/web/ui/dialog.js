// The question that comes before an operation, and the word that comes after it.

import { refresh } from "./api.js";
import { h, redraw } from "./dom.js";

let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 3000 + 60 * text.length);
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

// field is an input, a list of choices, or a box for several lines.
export function field({ caption, hint, choices, lines, value = "", ...attributes }) {
  const text = { autocomplete: "off", autocapitalize: "off", spellcheck: "false", value, ...attributes };
  const option = (choice) => h("option", { value: choice, selected: choice === value }, choice);
  return h("label", caption,
    choices ? h("select", attributes, choices.map(option)) : lines ? h("textarea", { rows: lines, ...text }) : h("input", text),
    hint && h("span.muted", hint));
}

// ask opens a dialog. perform gets its fields and returns what to tell the user;
// if it fails, the dialog stays open, with the reason and what was typed.
//
// preview, if given, turns the fields into a plan: {text, …}. The dialog shows the
// text, and cannot be confirmed without it. perform then gets the plan too.
export function ask({ title, text, warning, fields, verb, danger, preview, perform }) {
  const dialog = document.createElement("dialog");
  const values = () => Object.fromEntries(new FormData(dialog.firstChild));
  let edits = 0;
  let plan;

  const draw = ({ busy, problem } = {}) => redraw(dialog, h("form", { onsubmit, oninput: preview && look },
    h("h2", title),
    text && h("p", text),
    warning && h("p.warning.warn", warning),
    fields,
    preview && h("p.plan", { role: "status" }, plan?.text),
    problem && h("p.problem", { role: "alert" }, problem),
    h("footer",
      h("button", { type: "button", onclick: () => dialog.close() }, "Close"),
      h("button", { type: "submit", class: danger ? "danger" : "primary", disabled: busy || (preview && !plan) }, verb))));

  async function look() {
    const edit = ++edits;
    plan = undefined;
    draw();
    await new Promise((resolve) => setTimeout(resolve, 200)); // for the typing to end
    if (edit !== edits) return;
    const answer = await preview(values()).then((found) => ({ found }), (error) => ({ problem: error.message }));
    if (edit !== edits) return;
    plan = answer.found;
    draw(answer);
  }

  async function onsubmit(event) {
    event.preventDefault();
    draw({ busy: true });
    try {
      toast(await perform(values(), plan));
      dialog.close();
    } catch (error) {
      const problem = error.status === 0 ? `It may or may not have been done: ${error.message}.` : error.message;
      if (dialog.open) draw({ problem });
      else toast(problem);
    }
    refresh();
  }

  draw();
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  if (preview) look();
}
