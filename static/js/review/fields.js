// A draft's fields: going from reading one to editing it, and counting what is typed.

import { byId } from "./elements.js";
import { drawEntries, entriesOf } from "./lists.js";
import { showPane } from "./panes.js";
import { offsetIn, wordsIn } from "./places.js";

const graphemes = new Intl.Segmenter();
// As LONG_TEXT in reviews/features/review/fields.py.
const LONG_TEXT = 12;

function showCount(counter, count, limit) {
  counter.textContent = `${count} of ${limit}`;
  counter.classList.toggle("text-fail", count > limit);
  counter.classList.toggle("muted", count <= limit);
}

const countCharacters = (text) => [...graphemes.segment(text)].length;

function count(field) {
  const { type, maxChars, maxItems } = field.dataset;
  const { value } = field.querySelector("[data-editor]");
  const counter = field.querySelector("header .counter");
  if (type === "list") {
    if (maxItems) showCount(counter, value.split("\n").filter((line) => line.trim()).length, maxItems);
    if (maxChars) for (const box of entriesOf(field)) showCount(box.nextElementSibling, countCharacters(box.value.trim()), maxChars);
  } else if (maxChars) showCount(counter, countCharacters(value), maxChars);
  else if (type === "text" || type === "markdown") {
    const words = value.match(/[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|[\p{L}\p{N}][^\s\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]*/gu) ?? [];
    counter.textContent = words.length > LONG_TEXT ? `${words.length} words` : "";
  }
}

/** Call when the editor has been drawn, or its values have been set. */
export function drawFields() {
  for (const field of document.querySelectorAll("#field-editor .draft-field")) {
    if (field.dataset.type === "list") drawEntries(field);
    count(field);
  }
}

/** The text of `container` ahead of where the pointer is. All of it when a key was pressed. */
function wordsBefore(container, { clientX, clientY, target }) {
  const range = new Range();
  range.selectNodeContents(container);
  const point = container.contains(target) && document.caretPositionFromPoint?.(clientX, clientY);
  if (point && container.contains(point.offsetNode)) range.setEnd(point.offsetNode, point.offset);
  return wordsIn(range);
}

/** The field stays where it is on the screen, and the caret goes where they clicked. */
function edit(shown, event) {
  const field = byId("field-editor").querySelector(`[data-index="${shown.dataset.index}"]`);
  const entry = event.target.closest(".prose > ul > li");
  const boxes = entriesOf(field);
  const box = (entry && boxes[[...entry.parentElement.children].indexOf(entry)]) || boxes.at(-1) || field.querySelector("[data-editor]");
  const words = (boxes.length && entry) || shown.querySelector(".prose");
  const before = words.contains(event.target) ? wordsBefore(words, event) : null;
  const { top } = shown.getBoundingClientRect();
  showPane("edit", { focus: false });
  const scroller = byId("field-editor").scrollHeight > byId("field-editor").clientHeight ? byId("field-editor") : window;
  scroller.scrollBy(0, field.getBoundingClientRect().top - top);
  box.focus({ preventScroll: before !== null });
  const at = before === null ? box.value.length : offsetIn(box.value, before);
  box.setSelectionRange?.(at, at);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const shown = target.closest("#pane-draft .draft-field");
  if (!shown || !byId("field-editor")) return;
  const isOnValue = target.closest(".prose") && !target.closest("a, #rewrite") && getSelection().isCollapsed;
  if (!isOnValue && !target.matches("[data-edit-field]")) return;
  event.preventDefault();
  edit(shown, event);
});

document.addEventListener("input", ({ target }) => target.matches("#field-editor [data-editor]") && count(target.closest(".draft-field")));
