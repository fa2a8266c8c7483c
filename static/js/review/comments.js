// Comments on selected passages, and the link between a finding and its highlight.

import { changed } from "./autosave.js";
import { byId, screen } from "./elements.js";
import { partOf } from "./places.js";
import { selection } from "./selection.js";

const ranges = new WeakMap();

function paintCommented() {
  const found = [...document.querySelectorAll("#passage-comments > li")].map((comment) => ranges.get(comment)).filter(Boolean);
  CSS.highlights?.set("commented", new Highlight(...found));
}

export function openComposer() {
  byId("composer").classList.add("open");
}

/** On a phone the composer comes to the reader, so the page must not move. */
export function typeInto(box) {
  const composer = byId("composer");
  openComposer();
  box.focus({ preventScroll: true });
  composer.scrollTop += box.getBoundingClientRect().top - composer.getBoundingClientRect().top - 60;
}

export function addPassageComment({ quote, text = "", finding = "", place = "", field = "" }) {
  const comment = byId("new-passage-comment").content.firstElementChild.cloneNode(true);
  comment.querySelector("blockquote").textContent = comment.querySelector("[name=passage_quote]").value = quote;
  comment.querySelector("[name=passage_comment]").value = text;
  comment.querySelector("[name=passage_finding]").value = finding;
  comment.querySelector("[name=passage_place]").value = place;
  comment.querySelector("[name=passage_field]").value = field;
  comment.querySelector(".label").textContent = (field && partOf(field)?.closest(".draft-field").querySelector(".label").textContent) || "";
  byId("passage-comments").append(comment);
  openComposer();
  return comment;
}

/** Start a comment on what is selected in the draft or the editor. False when nothing is. */
export function commentOnSelection() {
  const found = selection();
  if (!found || !byId("composer")) return false;
  const comment = addPassageComment({ quote: found.quote, place: found.place(), field: found.field });
  ranges.set(comment, found.range);
  paintCommented();
  typeInto(comment.querySelector("textarea"));
  changed();
  return true;
}

export function hasComment() {
  return [...screen().querySelectorAll("#composer textarea")].some((box) => box.value.trim());
}

export function emptyPassageBox() {
  const boxes = [...screen().querySelectorAll("[name=passage_comment]")];
  return boxes.find((box) => !box.value.trim() && box.parentElement.querySelector("[name=passage_quote]:not([value='']), [name=passage_field]:not([value=''])"));
}

function removeComment(comment) {
  const key = comment.querySelector("[name=passage_finding]").value;
  for (const part of document.querySelectorAll(`#checks [data-finding="${CSS.escape(key)}"] .row > *`)) {
    part.hidden = part.matches(".adopted");
  }
  comment.remove();
  paintCommented();
  typeInto(byId("comment"));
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
document.addEventListener("click", ({ target }) => {
  if (target.closest("#quote")) commentOnSelection();
  else if (target.matches("[data-remove-comment]")) removeComment(target.closest("li"));
  else if (target.closest("mark, blockquote") && getSelection().isCollapsed) {
    partners(target)[0]?.scrollIntoView({ block: "nearest" });
  }
});
