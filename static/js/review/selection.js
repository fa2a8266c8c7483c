// Selected text, and the bar beside it that offers a comment or a rewrite.

import { byId, field } from "./elements.js";
import { entriesOf } from "./lists.js";
import { placeInText, placeOf, wordsIn } from "./places.js";

/** What is selected in the draft, its changes or the editor: the words, their place and, outside the editor, a range. */
export function selection() {
  const editor = document.activeElement;
  if (!editor.matches("textarea[data-part], [data-entry]")) return selectionInPane();
  const source = editor.closest(".draft-field")?.querySelector("[data-editor]") ?? editor;
  const entries = source === editor ? [] : entriesOf(source.parentElement);
  const earlier = entries.slice(0, entries.indexOf(editor)).map((each) => each.value);
  const { value, selectionStart, selectionEnd } = editor;
  const quote = value.slice(selectionStart, selectionEnd).trim();
  const place = () => placeInText(quote, [...earlier, value.slice(0, selectionStart)].join("\n"), source.value);
  return quote ? { quote, editor, field: source.dataset.part, place } : null;
}

function selectionInPane() {
  const selected = getSelection();
  if (selected.isCollapsed || !selected.rangeCount) return null;
  const range = selected.getRangeAt(0).cloneRange();
  const start = range.startContainer;
  const text = (start.closest ? start : start.parentElement).closest("[data-quotable]");
  if (!text) return null;
  // A triple click on the last paragraph extends past the draft.
  const overshoots = !text.contains(range.endContainer);
  if (overshoots) range.setEnd(text, text.childNodes.length);
  const quote = text.matches(".diff") ? quoteOfChanges(range) : (overshoots ? range : selected).toString().trim();
  // Words that are in a file, or that were deleted, have no place in the text even if it has the same.
  const isElsewhere = text.closest(".file") || range.commonAncestorContainer.parentElement.closest("del");
  return quote ? { range, quote, isElsewhere, field: text.dataset.part ?? "", place: () => (isElsewhere ? "none" : placeOf(range, text)) } : null;
}

/** The newer draft's words, or the deleted ones when nothing else is selected. Never the two mixed. */
function quoteOfChanges(range) {
  const words = wordsIn(range).trim() || range.toString().trim();
  return words.replace(/↵(\n|$)/g, "$1").trim();
}

function placeBar() {
  const bar = byId("selection");
  if (!bar || bar.matches(".open")) return;
  const found = selection();
  bar.hidden = !found?.range;
  if (bar.hidden) return;
  if (byId("open-rewrite")) byId("open-rewrite").hidden = Boolean(found.isElsewhere);
  moveBar([...found.range.getClientRects()].findLast((each) => each.width) ?? found.range.getBoundingClientRect());
}

function moveBar({ bottom, right }) {
  const bar = byId("selection");
  bar.style.top = `${Math.max(8, Math.min(bottom + 6, innerHeight - bar.offsetHeight - 8))}px`;
  bar.style.left = `${Math.max(8, Math.min(right - bar.offsetWidth / 2, innerWidth - bar.offsetWidth - 8))}px`;
}

/** Offer the ways to rewrite what is selected. False when nothing is. */
export function openRewriteMenu() {
  const found = selection();
  if (!found || found.isElsewhere || !byId("open-rewrite")) return false;
  field("rewrite_quote").value = found.quote;
  field("rewrite_place").value = found.place();
  field("rewrite_field").value = found.field;
  const bar = byId("selection");
  bar.hidden = false;
  bar.classList.add("open");
  if (found.range) CSS.highlights?.set("selected", new Highlight(found.range));
  const editor = found.editor?.getBoundingClientRect();
  moveBar(editor ? { bottom: Math.max(editor.top, 0), right: editor.right - 160 } : found.range.getBoundingClientRect());
  bar.querySelector("[name=do]").focus({ preventScroll: true });
  return true;
}

export function closeRewriteMenu() {
  CSS.highlights?.delete("selected");
  if (!byId("selection")?.matches(".open")) return false;
  byId("selection").classList.remove("open");
  placeBar();
  return true;
}

document.addEventListener("selectionchange", placeBar);
document.addEventListener("scroll", placeBar, { capture: true, passive: true });
document.addEventListener("mousedown", (event) => {
  // Pressing a button must not clear the selection that it is about.
  if (event.target.closest("#selection button")) event.preventDefault();
  else if (!event.target.closest("#selection")) closeRewriteMenu();
});
document.addEventListener("click", ({ target }) => target.closest("#open-rewrite") && openRewriteMenu());
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.name !== "rewrite_note") return;
  event.preventDefault();
  if (event.target.value.trim()) byId("rewrite-own").click();
});
