// Keeps a key or a click from deciding on something that the reviewer has not seen.

import { emptyPassageBox, hasComment, openComposer } from "./comments.js";
import { showPane } from "./panes.js";
import { say, screen } from "./server.js";

const byId = (id) => document.getElementById(id);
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

/** With unsent text, a letter may have been meant for it. If there is some, go back to it and return true. */
export function returnToUnsentText() {
  if ("edited" in screen().dataset) {
    showPane("edit");
    say("You have an unsent edit, so no single letter decides.");
  } else if (hasComment()) {
    openComposer();
    byId("comment").focus();
    say("You have unsent comments, so no single letter decides.");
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
  } else if (button.id === "reject" && (emptyPassageBox() || !hasComment())) {
    event.preventDefault();
    openComposer();
    if (emptyPassageBox()) say("Say what is wrong with this passage, or remove it.");
    (emptyPassageBox() ?? byId("comment")).focus();
  } else if (button.value.startsWith("approve") && "edited" in form.dataset && form.dataset.tab !== "edit") {
    event.preventDefault();
    showPane("edit");
    say("This is your edit. Approve again to send it.");
  }
}, true);
