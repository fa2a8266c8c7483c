// Shortcuts. They never fire while typing, and a key that is held down counts once.

import { stepThroughChanges, takeBackCurrent } from "./changes.js";
import { commentOnSelection, hasComment, typeInto } from "./comments.js";
import { byId, field, screen } from "./elements.js";
import { returnToUnsentText } from "./guards.js";
import { beginNote } from "./notes.js";
import { showPane } from "./panes.js";
import { closeRewriteMenu, openRewriteMenu } from "./selection.js";
import { say } from "./server.js";

const OFF = "redraft_keys=off";

const setting = byId("letter-keys");
setting.checked = !document.cookie.includes(OFF);
setting.addEventListener("change", () => {
  document.cookie = `${OFF}; path=/; samesite=lax; max-age=${setting.checked ? 0 : 31536000}`;
});

// Presses of U that came while a command was on its way, before there was anything to undo.
let earlyUndos = 0;

function undo() {
  if (byId("undo")) return byId("undo").click();
  earlyUndos = 0;
  say("There is nothing left to undo.");
}

/** Call when a command has ended. An early U was about that command, so it is dropped if the command failed. */
export function undoIfAsked(succeeded) {
  if (!succeeded) earlyUndos = 0;
  if (!earlyUndos) return;
  earlyUndos -= 1;
  undo();
}

/** The letter pressed; on a keyboard of another script, the Latin letter at that place. */
function letterOf({ key, code }) {
  return /^\p{L}$/u.test(key) && !/^\p{Script=Latin}$/u.test(key) ? code.replace("Key", "").toLowerCase() : key.toLowerCase();
}

function sendFrom(box, { stay }) {
  const dialog = box.closest("dialog");
  if (dialog) return dialog.querySelector("[name=do]");
  if (box.closest(".note-box")) return box.parentElement.querySelector("[name=do]");
  return box.closest(".editor") ? (byId("approve") ?? byId("send")) : ((stay && byId("reject-and-stay")) || byId("reject"));
}

function whileTyping(event) {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea, [data-editor]")) {
    event.preventDefault();
    if (!event.repeat) sendFrom(target, { stay: event.shiftKey })?.click();
  } else if (event.code === "KeyM" && event.ctrlKey && event.altKey) {
    if (commentOnSelection()) event.preventDefault();
  } else if (event.code === "KeyW" && event.ctrlKey && event.altKey) {
    if (openRewriteMenu()) event.preventDefault();
  } else if (key === "Enter" && target.matches("dialog input")) {
    event.preventDefault();
    sendFrom(target, {}).click();
  } else if (key === "Enter" && target.matches(".short textarea")) {
    event.preventDefault();
    byId("done-editing")?.click();
  } else if (key === "Escape" && target.closest("#field-editor") && byId("done-editing")) {
    byId("done-editing").click();
  } else if (key === "Escape" && !target.closest("dialog")) {
    closeRewriteMenu();
    if (!byId("passage-comments")?.children.length && !hasComment()) byId("composer")?.classList.remove("open");
    const pane = screen().querySelector(".pane:not([hidden], .editor)");
    (pane ?? screen().querySelector(".tabs [aria-current]")).focus({ preventScroll: true });
  }
}

/** The keys of the rewrite menu and of the Changes pane. False when the key is not one of them. */
function inText(letter) {
  if (byId("selection")?.matches(".open")) {
    if (letter === "escape") closeRewriteMenu();
    else if (/^[1-9]$/.test(letter)) byId("selection").querySelectorAll(".menu-item")[letter - 1]?.click();
    // A letter here was meant for the instruction, and must not decide.
    else if (letter.length === 1 && letter !== " ") field("rewrite_note").focus();
    return true;
  }
  const inChanges = screen().dataset.tab === "changes";
  if (inChanges && (letter === "j" || letter === "k")) stepThroughChanges(letter === "j" ? 1 : -1);
  else if (letter === "j" && screen().querySelector('.tabs [data-pane="changes"]')) showPane("changes");
  else if (inChanges && letter === "b") takeBackCurrent();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || !event.key) return;
  document.body.toggleAttribute("data-landed", event.key !== "Tab");
  if (target.matches("textarea, select, input")) return whileTyping(event);
  if (event.key === "Escape" && target.closest("#field-editor")) return whileTyping(event);
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!setting.checked || document.querySelector("dialog[open]")) return;

  const letter = letterOf(event);
  if (inText(letter)) return;
  if (letter === "w" && openRewriteMenu()) return event.preventDefault();
  if (letter === "m" && beginNote()) return event.preventDefault();
  if (letter === "enter" && target.matches("button, a, summary")) return;
  if ((letter === "r" || letter === "c") && byId("composer")) {
    event.preventDefault();
    if (commentOnSelection()) return;
    typeInto(byId("comment"));
    return;
  }
  if (letter === "u") {
    if (screen().matches(".htmx-request")) earlyUndos += 1;
    else undo();
    return;
  }
  // Two buttons can share a key, of which one is in sight at a time.
  const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(letter)}"]`)];
  const control = controls.find((each) => each.offsetParent) ?? controls[0];
  if (!control) return;
  event.preventDefault();
  if (control.matches("[data-decides], [data-leaves]") && returnToUnsentText()) return;
  control.click();
});
