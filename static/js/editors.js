// An editor warns before unsaved changes are left, outlasts an expired sign-in, and reads text files.

import { showError } from "./app.js";

const form = document.getElementById("editor");
let unsaved = Boolean(form && "unsaved" in form.dataset);

form?.addEventListener("input", ({ target }) => {
  if (!target.closest("[data-scratch]")) unsaved = true;
});

// Adding or removing a row is a change like any other, also for the panels that follow the form.
form?.addEventListener("htmx:afterSettle", ({ target }) => {
  if (!target.matches("fieldset")) return;
  unsaved = true;
  form.dispatchEvent(new Event("change"));
});

form?.addEventListener("submit", () => (unsaved = false));

// With the sign-in expired, a panel's request would send the browser to the sign-in page, away from the form.
form?.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!event.detail.xhr.getResponseHeader("HX-Redirect")) return;
  event.preventDefault();
  showError("Your sign-in has expired. Sign in again in another tab, then go on here: what you typed is kept.");
});

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

form?.addEventListener("change", async ({ target }) => {
  const file = target.dataset.fills && target.files[0];
  if (!file) return;
  const field = document.getElementById(target.dataset.fills);
  try {
    field.value = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    field.dispatchEvent(new Event("change", { bubbles: true }));
  } catch {
    showError(`${file.name} is not UTF-8 text. Save it as plain text or Markdown, or paste its words.`);
  }
});
