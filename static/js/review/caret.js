// Puts the caret back after a reload or a redraw, so that typing goes on where it stopped.

import { typeInto } from "./comments.js";
import { byId, screen } from "./elements.js";
import { showPane } from "./panes.js";

const boxes = () => [...screen().querySelectorAll(".editor textarea, #composer textarea")];

/** Where the caret is, or null when it is in no text box. */
export function findCaret() {
  const box = document.activeElement;
  const index = boxes().indexOf(box);
  if (index < 0) return null;
  return { item: screen().dataset.base, id: box.id, index, start: box.selectionStart, end: box.selectionEnd, scrolled: box.scrollTop };
}

/** With no caret of this item to restore, an unsent edit that is in sight gets one at its end. */
export function restoreCaret(caret) {
  const { base, tab, edited } = screen().dataset;
  const editor = screen().querySelector(".editor textarea:not([hidden])");
  const box = caret?.item === base && caret && (caret.id ? byId(caret.id) : boxes()[caret.index]);
  if (box) {
    box.setSelectionRange(caret.start, caret.end);
    if (box.closest(".editor")) {
      showPane("edit", { focus: false });
      box.focus();
    } else typeInto(box);
    box.scrollTop = caret.scrolled;
  } else if (editor && tab === "edit" && edited !== undefined) {
    editor.setSelectionRange(editor.value.length, editor.value.length);
    editor.focus();
  }
}

/** The history entry outlives a reload, and belongs to this tab alone. */
export const caretBeforeReload = () => history.state?.caret;

addEventListener("beforeunload", () => history.replaceState({ caret: findCaret() }, ""));
