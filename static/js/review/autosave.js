// Typed text goes to this browser's storage at once, and stays there until the server has it.

import { field, post, refresh, screen, tell } from "./server.js";

const TYPED = ["revision", "draft", "base", "opened", "text", "comment", "passage_comment", "passage_quote", "passage_finding"];
const DELAY_MS = 500;

let timer;
// The next page may be drawn before a last save lands, so a page that is leaving keeps the browser's copy.
let leaving = false;
let saving = Promise.resolve();
// Stands in for the browser's storage when that is full or switched off.
const unsaved = new Map();

const keyOf = (form) => `redraft:${form.dataset.user}:${form.dataset.base}`;

function read(key) {
  try {
    return unsaved.get(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

function write(key, value) {
  unsaved.delete(key);
  try {
    localStorage.removeItem(key);
    if (value) localStorage.setItem(key, value);
  } catch {
    if (value) unsaved.set(key, value);
  }
}

function status(text) {
  const line = document.getElementById("saved");
  if (line) line.textContent = text;
}

export function changed() {
  leaving = false;
  const form = screen();
  const values = [...new FormData(form)].filter(([name]) => TYPED.includes(name));
  write(keyOf(form), new URLSearchParams(values).toString());
  status("Saving…");
  clearTimeout(timer);
  timer = setTimeout(save, DELAY_MS);
}

/** Send what the server lacks, one request at a time so that an older text never lands last. */
export function save() {
  const form = screen();
  saving = saving.then(async () => {
    const key = keyOf(form);
    const values = read(key);
    if (!values) return false;
    const answer = await post(`${form.dataset.base}autosave/`, values);
    const latest = read(key) === values;
    if (answer && latest && !leaving) write(key, null);
    if (!form.isConnected || !latest) return false;
    if (!answer) status("Kept in this browser only");
    else status(answer.saved ? "Your edit is saved" : "Not saved: you have decided on this item in another tab");
    const warnings = document.getElementById("warnings");
    if (answer && warnings) warnings.innerHTML = answer.warnings;
    return answer?.saved;
  });
  return saving;
}

/** A button sends the whole form. Call the result once the server has taken it. */
export function handOver() {
  clearTimeout(timer);
  const key = keyOf(screen());
  const values = read(key);
  return () => read(key) === values && write(key, null);
}

/** Bring back what an earlier page could not send. */
export async function recover() {
  const form = screen();
  if (!field("item") || !read(keyOf(form)) || !(await save())) return;
  await refresh();
  tell("What you had typed is back. It has not been sent as a decision.");
}

addEventListener("beforeunload", (event) => {
  leaving = true;
  if (unsaved.size) event.preventDefault();
});
