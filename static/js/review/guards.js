// Keeps a key or a click from deciding on something that the reviewer has not seen.

import { emptyPassageBox, hasComment, typeInto } from "./comments.js";
import { byId, screen } from "./elements.js";
import { showPane } from "./panes.js";
import { say } from "./server.js";

// Longer than a double press, and shorter than anyone takes to read a draft.
const PAUSE_MS = 400;

let pauseTimer;

/** Ignore decisions for a moment, because what they would decide has just changed. */
export function pauseDecisions() {
  const buttons = screen().querySelectorAll("[data-decides]");
  for (const button of buttons) button.ariaDisabled = "true";
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(() => buttons.forEach((button) => (button.ariaDisabled = null)), PAUSE_MS);
}

/** Whether the open pane shows their edit as it is now. */
const editIsInSight = ({ tab, showsEdit } = screen().dataset) => tab === "edit" || (showsEdit === "" && tab !== "history");

const unsentNote = () => [...screen().querySelectorAll(".note-box textarea")].find((box) => box.value.trim());

/** With unsent text, a letter may have been meant for it. If there is some, go back to it and return true. */
export function returnToUnsentText() {
  if ("edited" in screen().dataset && (screen().dataset.tab === "edit" || !editIsInSight())) {
    showPane("edit");
    say("You have an unsent edit, so no single letter decides.");
  } else if (hasComment()) {
    typeInto(byId("comment"));
    say("You have unsent comments, so no single letter decides.");
  } else if (unsentNote()) {
    unsentNote().focus();
    say("You have an unsent note, so no single letter decides.");
  } else return false;
  return true;
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("#screen [name=do]");
  if (!button) return;
  const form = screen();
  const isRepeat = event.detail > 1 && button.matches("[data-decides], [data-leaves]");
  if (isRepeat || button.ariaDisabled) {
    event.preventDefault();
  } else if (button.matches("#reject, #reject-and-stay") && (emptyPassageBox() || !hasComment())) {
    event.preventDefault();
    if (emptyPassageBox()) say("Say what is wrong with this passage, or remove it.");
    typeInto(emptyPassageBox() ?? byId("comment"));
  } else if (button.value.startsWith("approve") && byId("rewrite")) {
    event.preventDefault();
    showPane("draft");
    say("Accept or discard the rewrite first.");
  } else if ("needsEdit" in button.dataset && !("edited" in form.dataset) && form.dataset.tab !== "edit") {
    event.preventDefault();
    showPane("edit");
    say("Mend it here and then approve, or reject it.");
  } else if (button.value.startsWith("approve") && "edited" in form.dataset && !editIsInSight()) {
    event.preventDefault();
    showPane("edit");
    say("This is your edit. Approve again to send it.");
  }
}, true);
