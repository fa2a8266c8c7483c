// The review screen's life: arriving at an item, staying current, sending a command, leaving.

import { clearError } from "../app.js";
import { changed, handOver, recover, save } from "./autosave.js";
import { hasComment, openComposer } from "./comments.js";
import "./keys.js";
import { showPane } from "./panes.js";
import { field, post, refresh, screen, tell, tellSignedOut, withToken } from "./server.js";

const byId = (id) => document.getElementById(id);
const SCROLLERS = ".column, #pane-draft, #editor";

let pulseTimer;
// The command that is on its way to the server, if any.
let command = null;
// How the screen stood before it was last replaced, so that its tab and scroll positions can be kept.
let before = null;

const draftKey = () => `${field("item")?.value}:${field("draft")?.value}`;
const isBusy = () => "edited" in screen().dataset || screen().querySelector("textarea:focus, dialog[open], .menu[open]");

async function pulse() {
  clearTimeout(pulseTimer);
  const form = screen();
  const seconds = Number(form.dataset.seconds);
  if (!seconds) return;
  const answer = command ? null : await post(form.dataset.pulse, field("queue") ? { queue: 1 } : {});
  if (!form.isConnected) return;
  clearTimeout(pulseTimer);
  pulseTimer = setTimeout(pulse, seconds * 1000);
  if (!answer || command) return;
  if (field("item")) {
    form.dataset.claim = answer.claim;
    byId("standing").innerHTML = answer.standing;
    byId("summary").innerHTML = answer.summary;
    save();
  }
  if (answer.stamp === form.dataset.stamp) return;
  if (document.hidden && !field("item")) {
    // Taking an item now would hold it for someone who is not looking.
    if (answer.stamp === "work") document.title = "● Work is waiting · Redraft";
    return;
  }
  // A draft is never replaced under the eyes of someone who could approve it, or who is typing.
  if (!("deciding" in form.dataset || isBusy())) refresh();
  else if (!answer.working || "deciding" in form.dataset) tell(answer.message, "Show it as it is now");
}

function arrive() {
  const form = screen();
  history.replaceState(null, "", form.dataset.url);
  clearTimeout(pulseTimer);
  if (Number(form.dataset.seconds)) pulseTimer = setTimeout(pulse, form.dataset.seconds * 1000);
  const undo = byId("undo");
  if (undo) {
    undo.style.setProperty("--left", `${undo.dataset.left}ms`);
    setTimeout(() => undo.remove(), undo.dataset.left);
  }
  byId("editor")?.setSelectionRange(0, 0);

  const { action = "", ...was } = before ?? {};
  const stays = was.draft === draftKey();
  if (stays) {
    if (!["save", "drop_edit", "clean", "undo"].includes(action) && was.tab) showPane(was.tab, { focus: false });
    form.querySelectorAll(SCROLLERS).forEach((each, index) => (each.scrollTop = was.scrolled[index] ?? 0));
  } else if (before) {
    scrollTo(0, 0);
    document.querySelector(".messages")?.remove();
    byId("spoken").textContent = [byId("said")?.textContent, form.querySelector("h1").textContent].join(". ");
  }
  if (action === "adopt") form.querySelector("#passage-comments > li:last-child textarea")?.focus();
  if (document.activeElement === document.body || (!stays && form.contains(document.activeElement))) {
    document.activeElement.blur();
    document.body.toggleAttribute("data-landed", true);
    form.querySelector(".pane:not([hidden], .editor), #reading")?.focus({ preventScroll: true });
  }
  before = null;
  recover();
}

// Stop a click that would do something the reviewer does not see.
document.addEventListener("click", (event) => {
  const button = event.target.closest("#screen [name=do]");
  if (!button) return;
  const form = screen();
  const decides = "decides" in button.dataset;
  if (decides && event.detail > 1) {
    event.preventDefault();
  } else if (button.id === "reject" && !hasComment()) {
    event.preventDefault();
    openComposer();
    byId("comment").focus();
  } else if (button.id === "approve" && "edited" in form.dataset && form.dataset.tab !== "edit") {
    event.preventDefault();
    showPane("edit");
    byId("spoken").textContent = "This is your edit. Approve again to send it.";
  }
}, true);

// Leaving a text box changes the key hints, which would move the button from under the pointer.
document.addEventListener("mousedown", (event) => event.target.closest(".actions > *") && event.preventDefault());

document.addEventListener("input", ({ target }) => {
  if (!target.matches("#editor, #composer textarea")) return;
  if (target.id === "editor") {
    screen().toggleAttribute("data-edited", "restored" in screen().dataset || target.value !== target.defaultValue);
  }
  changed();
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.elt !== screen()) return;
  command = { action: detail.requestConfig.parameters.do.split(":")[0], taken: handOver() };
  detail.xhr.addEventListener("loadend", () => {
    command = null;
    save();
  });
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr, elt, target } = event.detail;
  if (xhr.getResponseHeader("HX-Redirect")) {
    event.preventDefault();
    screen().querySelector("dialog[open]")?.close();
    screen().classList.remove("htmx-request");
    return tellSignedOut();
  }
  if (target?.id !== "screen" || xhr.status !== 200) return;
  const isCommand = elt === screen();
  if (!target.isConnected || (command && !isCommand)) return event.preventDefault();
  if (isCommand) command.taken();
  clearError();
  before = {
    action: isCommand ? command.action : "",
    draft: draftKey(),
    tab: screen().dataset.tab === "draft" && !isCommand ? "" : screen().dataset.tab,
    scrolled: [...screen().querySelectorAll(SCROLLERS)].map((each) => each.scrollTop),
  };
});

document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "screen" && arrive());

addEventListener("online", () => {
  save();
  pulse();
});
addEventListener("pageshow", ({ persisted }) => persisted && pulse());
document.addEventListener("visibilitychange", () => document.hidden || pulse());
addEventListener("pagehide", () => {
  const { base, claim } = screen().dataset;
  if (claim) navigator.sendBeacon(`${base}leave/`, withToken({ claim }));
});

// With no delay, a swapped-in form takes keys from the moment it is seen.
htmx.config.defaultSettleDelay = 0;
arrive();
