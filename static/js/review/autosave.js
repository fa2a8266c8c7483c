// Typed text goes to this browser's storage at once, and stays there until the server has it.

import { addPassageComment, openComposer } from "./comments.js";
import { byId, field, screen } from "./elements.js";
import { drawFields } from "./fields.js";
import { showPane } from "./panes.js";
import { fill, post, refresh, tell } from "./server.js";

// With these the server tells this page from the person's other tabs, whose text it must not erase.
export const KNOWN = ["opened", "known_text", "known_comments"];
const TYPED = ["revision", "draft", "base", ...KNOWN, "text", "comment"];
// The form has these once for each field, and for each comment.
const LISTED = /^(field|passage)_/;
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
  const line = byId("saved");
  if (line) line.textContent = text;
}

/** A query string that escapes only what it must, since the browser's storage is small. */
function pack(values) {
  return values.map(([name, value]) => `${name}=${value.replace(/[%&+]/g, encodeURIComponent)}`).join("&");
}

const isFromOtherTab = (values) => new URLSearchParams(values).get("opened") !== field("opened").value;

const editors = () => [...screen().querySelectorAll("[data-editor]")];

export function markEdited() {
  const drawnWith = (box) => box.defaultValue ?? box.querySelector("[selected]").value;
  const isChanged = editors().some((box) => box.value !== drawnWith(box));
  screen().toggleAttribute("data-edited", "restored" in screen().dataset || isChanged);
  if (isChanged) delete screen().dataset.showsEdit;
}

export function changed() {
  leaving = false;
  const form = screen();
  const values = [...new FormData(form)].filter(([name]) => TYPED.includes(name) || LISTED.test(name));
  write(keyOf(form), pack(values));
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
    // An erased item's text must not stay in this browser.
    const answer = await post(`${form.dataset.base}autosave/`, values, { ifGone: () => write(key, null) });
    const latest = read(key) === values;
    if (answer && latest && !leaving) write(key, null);
    if (!form.isConnected) return false;
    // The browser's storage is shared, and the answer says nothing of this page if the values were another's.
    if (isFromOtherTab(values)) return latest && answer?.saved;
    for (const [name, value] of Object.entries(answer?.known ?? {})) field(name).value = value;
    if (!latest) return false;
    if (!answer) status("Kept in this browser only");
    else status(answer.saved ? "Your edit is saved" : "Not saved: you have decided on this item in another tab");
    fill(answer?.parts);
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

/** Put stored values into the form. False when the page shows another draft, or has no place for them. */
function putBack(values) {
  const isSameDraft = ["revision", "draft"].every((name) => values.get(name) === field(name).value);
  const hasBoxes = ["text", "field_text", "comment"].every((name) => values.has(name) === Boolean(field(name)));
  // Release 0.1.0 stored passage comments under other names, which only the server reads.
  if (!isSameDraft || !hasBoxes || values.has("note_text")) return false;
  for (const name of TYPED) {
    if (values.has(name) && field(name)) field(name).value = values.get(name);
  }
  values.getAll("field_text").forEach((text, index) => (editors()[index].value = text));
  drawFields();
  if (editors().length) markEdited();
  if ("edited" in screen().dataset) showPane("edit", { focus: false });
  byId("passage-comments")?.replaceChildren();
  values.getAll("passage_quote").forEach((quote, index) => {
    const its = (name) => values.getAll(`passage_${name}`)[index];
    addPassageComment({ quote, text: its("comment"), finding: its("finding"), place: its("place"), field: its("field") });
  });
  if (values.get("comment")) openComposer();
  return true;
}

/** Bring back what an earlier page could not send: at once where it fits, so that typing can go on. */
export async function recover() {
  const stored = field("item") && read(keyOf(screen()));
  if (!stored) return;
  if (putBack(new URLSearchParams(stored))) save();
  else if (await save()) await refresh();
  else return;
  tell("What you had typed is back. It has not been sent as a decision.");
}

addEventListener("beforeunload", (event) => {
  leaving = true;
  if (unsaved.size) event.preventDefault();
});
