// Shortcuts. They never fire while typing, and a key that is held down counts once.

import { commentOnSelection, hasComment, openComposer } from "./comments.js";
import { returnToUnsentText } from "./guards.js";
import { say, screen } from "./server.js";

const byId = (id) => document.getElementById(id);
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

function sendFrom(box) {
  const dialog = box.closest("dialog");
  if (dialog) return dialog.querySelector("[name=do]");
  return box.id === "editor" ? (byId("approve") ?? byId("send")) : byId("reject");
}

function whileTyping(event) {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    event.preventDefault();
    if (!event.repeat) sendFrom(target)?.click();
  } else if (event.code === "KeyM" && event.ctrlKey && event.altKey) {
    if (commentOnSelection()) event.preventDefault();
  } else if (key === "Escape" && !target.closest("dialog")) {
    if (!byId("passage-comments")?.children.length && !hasComment()) byId("composer")?.classList.remove("open");
    const pane = screen().querySelector(".pane:not([hidden], .editor)");
    (pane ?? screen().querySelector(".tabs [aria-current]")).focus({ preventScroll: true });
  }
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || !event.key) return;
  document.body.toggleAttribute("data-landed", event.key !== "Tab");
  if (target.matches("textarea, select, input")) return whileTyping(event);
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!setting.checked || document.querySelector("dialog[open]")) return;

  const letter = letterOf(event);
  if ((letter === "r" || letter === "c") && byId("composer")) {
    event.preventDefault();
    if (commentOnSelection()) return;
    openComposer();
    byId("comment").focus();
    return;
  }
  if (letter === "u") {
    if (screen().matches(".htmx-request")) earlyUndos += 1;
    else undo();
    return;
  }
  const control = document.querySelector(`[data-key="${CSS.escape(letter)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("[data-decides], [data-leaves]") && returnToUnsentText()) return;
  control.click();
});
