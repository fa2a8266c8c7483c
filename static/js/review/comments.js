// Comments on selected passages, and the link between a finding and its highlight.

import { changed } from "./autosave.js";
import { screen } from "./server.js";

const byId = (id) => document.getElementById(id);
const ranges = new WeakMap();

function selection() {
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
  return quote ? { range, quote } : null;
}

/** The newer draft's words, or the deleted ones when nothing else is selected. Never the two mixed. */
function quoteOfChanges(range) {
  const copy = range.cloneContents();
  for (const deleted of copy.querySelectorAll("del")) deleted.remove();
  const words = copy.textContent.trim() || range.toString().trim();
  return words.replace(/↵(\n|$)/g, "$1").trim();
}

function placeButton() {
  const button = byId("quote");
  if (!button) return;
  const found = selection();
  button.hidden = !found;
  if (!found) return;
  const box = [...found.range.getClientRects()].findLast((each) => each.width) ?? found.range.getBoundingClientRect();
  button.style.top = `${Math.min(box.bottom + 6, innerHeight - 40)}px`;
  button.style.left = `${Math.max(8, Math.min(box.right - 50, innerWidth - 130))}px`;
}

function paintCommented() {
  const found = [...document.querySelectorAll("#passage-comments > li")].map((comment) => ranges.get(comment)).filter(Boolean);
  CSS.highlights?.set("commented", new Highlight(...found));
}

export function openComposer() {
  byId("composer").classList.add("open");
}

export function addPassageComment(quote, text = "", finding = "") {
  const comment = byId("new-passage-comment").content.firstElementChild.cloneNode(true);
  comment.querySelector("blockquote").textContent = comment.querySelector("[name=passage_quote]").value = quote;
  comment.querySelector("[name=passage_comment]").value = text;
  comment.querySelector("[name=passage_finding]").value = finding;
  byId("passage-comments").append(comment);
  openComposer();
  return comment;
}

/** Start a comment on what is selected in the draft or the editor. False when nothing is. */
export function commentOnSelection() {
  const editor = document.activeElement.id === "editor" && document.activeElement;
  const found = editor ? { quote: editor.value.slice(editor.selectionStart, editor.selectionEnd).trim() } : selection();
  if (!found?.quote || !byId("composer")) return false;
  const comment = addPassageComment(found.quote);
  ranges.set(comment, found.range);
  paintCommented();
  comment.querySelector("textarea").focus();
  changed();
  return true;
}

export function hasComment() {
  return [...screen().querySelectorAll("#composer textarea")].some((box) => box.value.trim());
}

export function emptyPassageBox() {
  const boxes = [...screen().querySelectorAll("[name=passage_comment]")];
  return boxes.find((box) => !box.value.trim() && box.parentElement.querySelector("[name=passage_quote]").value);
}

function removeComment(comment) {
  const key = comment.querySelector("[name=passage_finding]").value;
  for (const part of document.querySelectorAll(`#checks [data-finding="${CSS.escape(key)}"] .row > *`)) {
    part.hidden = part.matches(".adopted");
  }
  comment.remove();
  paintCommented();
  byId("comment").focus();
  changed();
}

/** The highlights of a finding, or the findings of a highlight. */
function partners(target) {
  const mark = target.closest?.("mark[data-findings]");
  const finding = target.closest?.("#checks [data-finding]");
  const keys = mark?.dataset.findings.split(" ") ?? (finding ? [finding.dataset.finding] : []);
  const selector = (key) => (mark ? `#checks [data-finding="${key}"]` : `mark[data-findings~="${key}"]`);
  return keys.flatMap((key) => [...document.querySelectorAll(selector(CSS.escape(key)))]);
}

for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const each of document.querySelectorAll(".lit")) each.classList.remove("lit");
    for (const each of partners(target)) each.classList.add("lit");
  });
}
document.addEventListener("selectionchange", placeButton);
document.addEventListener("scroll", placeButton, { capture: true, passive: true });
// Pressing the button must not clear the selection that it is about.
document.addEventListener("mousedown", (event) => event.target.closest("#quote") && event.preventDefault());
document.addEventListener("click", ({ target }) => {
  if (target.closest("#quote")) commentOnSelection();
  else if (target.matches("[data-remove-comment]")) removeComment(target.closest("li"));
  else if (target.closest("mark, blockquote") && getSelection().isCollapsed) {
    partners(target)[0]?.scrollIntoView({ block: "nearest" });
  }
});
