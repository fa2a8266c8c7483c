// The review screen's life: arriving at an item, staying current, sending a command, leaving.

import "./closest.js";
import { clearError } from "../app.js";
import { KNOWN, changed, handOver, markEdited, recover, save } from "./autosave.js";
import { caretBeforeReload, findCaret, restoreCaret } from "./caret.js";
import "./columns.js";
import { typeInto } from "./comments.js";
import { byId, field, screen } from "./elements.js";
import { drawFields } from "./fields.js";
import { pauseDecisions } from "./guards.js";
import { undoIfAsked } from "./keys.js";
import { handOverKept, restoreKept } from "./notes.js";
import { showPane } from "./panes.js";
import { closeRewriteMenu } from "./selection.js";
import { fill, post, refresh, tell, tellSignedOut, withToken } from "./server.js";
import { watchWriting } from "./writing.js";

const SCROLLERS = ".column, #pane-draft, #editor, #field-editor";
// After these commands the server chooses the pane.
const OWN_PANE = ["save", "drop_edit", "clean", "undo"];
const SHOWN_IN_DRAFT = ["rewrite", "rewrite_again", "reject", "reject_and_stay"];

let pulseTimer;
// The command that is on its way to the server, if any.
let command = null;
// How the screen stood before it was last replaced, so that its tab and scroll positions can be kept.
let before = null;

const draftKey = () => `${field("item")?.value}:${field("draft")?.value}`;
const isRefusal = () => "refused" in screen().dataset;
const isBusy = () => "edited" in screen().dataset || screen().querySelector("#sent-link, textarea:focus, dialog[open], .menu[open]");

async function pulse() {
  clearTimeout(pulseTimer);
  const form = screen();
  const seconds = Number(form.dataset.seconds);
  if (!seconds) return;
  const about = ["queue", "stage", ...KNOWN].filter(field).map((name) => [name, field(name).value]);
  const answer = command ? null : await post(form.dataset.pulse, about);
  if (!form.isConnected) return;
  clearTimeout(pulseTimer);
  pulseTimer = setTimeout(pulse, seconds * 1000);
  if (!answer || command) return;
  if (field("item")) {
    form.dataset.claim = answer.claim;
    follow(answer);
    save();
  }
  if (answer.stamp === form.dataset.stamp) {
    if (answer.typed_elsewhere) return tellOutdated("You have typed on this item in another tab or on another device.");
    if (answer.notes > (byId("notes")?.dataset.count ?? 0)) return tellOutdated("There is a new note on this item.");
    // What the notice told of has been undone, or has settled into this same state.
    if ("outdated" in form.dataset) byId("live-notice").hidden = true;
    delete form.dataset.outdated;
    return;
  }
  if (document.hidden && !field("item")) {
    // Taking an item now would hold it for someone who is not looking.
    if (answer.stamp === "work") document.title = "● Work is waiting · Redraft";
    return;
  }
  // A draft is never replaced under the eyes of someone who could approve it, or who is typing.
  if (!("deciding" in form.dataset || isBusy())) refresh();
  else if (!answer.working || "deciding" in form.dataset) tellOutdated(answer.message, answer.newer);
}

function tellOutdated(message, newer) {
  screen().dataset.outdated = "";
  tell(message, newer ? "Go to the new item" : "Show it as it is now");
  if (newer) byId("live-notice").querySelector("a").href = newer;
}

/** Bring the header up to date. A decision then carries the count of approvals that is on the screen. */
function follow({ draft, approvals, parts }) {
  const { standing, summary } = parts;
  const isSameDraft = String(draft) === field("revision").value;
  fill(isSameDraft ? parts : { standing, summary });
  const count = field("approvals");
  if (!isSameDraft || !count || count.value === String(approvals)) return;
  count.value = approvals;
  pauseDecisions();
}

function typeOnField(name) {
  const isAboutIt = (each) => each.querySelector("[name=passage_field]").value === name && !each.querySelector("[name=passage_quote]").value;
  const box = [...byId("passage-comments").children].find(isAboutIt).querySelector("textarea");
  typeInto(box);
  box.select();
}

function countDownUndo() {
  const undo = byId("undo");
  if (!undo) return;
  undo.style.setProperty("--left", `${undo.dataset.left}ms`);
  setTimeout(() => undo.remove(), undo.dataset.left);
}

/** The same draft has been drawn again, so the pane and the scroll positions stay. */
function keepPlace({ action, tab, scrolled, state }) {
  if (!OWN_PANE.includes(action) && tab) showPane(tab, { focus: false });
  if (SHOWN_IN_DRAFT.includes(action) && !isRefusal()) showPane("draft", { focus: false });
  screen().querySelectorAll(SCROLLERS).forEach((each, index) => (each.scrollTop = scrolled[index] ?? 0));
  // A second press must not answer a refusal that nobody has read, nor approve what has only just come back.
  if (isRefusal() || state !== screen().dataset.state) pauseDecisions();
}

function announceOtherDraft() {
  pauseDecisions();
  scrollTo(0, 0);
  document.querySelector(".messages")?.remove();
  byId("spoken").textContent = [byId("said")?.textContent, screen().querySelector("h1").textContent].join(". ");
}

/** Where typing goes on, or else on the draft, so that the keys work. */
function placeFocus({ action, argument, caret }, isSameDraft) {
  const form = screen();
  const wasInterrupted = !action || isRefusal();
  if (action === "adopt") form.querySelector("#passage-comments > li:last-child textarea")?.focus();
  else if (wasInterrupted) restoreCaret(caret);
  else if (action === "comment_on") typeOnField(argument);
  if (wasInterrupted && findCaret()) return;
  if (document.activeElement === document.body || (!isSameDraft && form.contains(document.activeElement))) {
    document.activeElement.blur();
    document.body.toggleAttribute("data-landed", true);
    form.querySelector(".pane:not([hidden], .editor), #reading")?.focus({ preventScroll: true });
  }
}

/** Runs when the page has loaded, and whenever its form has been replaced. */
function arrive() {
  const form = screen();
  const was = before ?? { caret: caretBeforeReload() };
  history.replaceState(null, "", form.dataset.url);
  clearTimeout(pulseTimer);
  if (Number(form.dataset.seconds)) pulseTimer = setTimeout(pulse, form.dataset.seconds * 1000);
  countDownUndo();
  byId("editor")?.setSelectionRange(0, 0);
  drawFields();
  if (!isRefusal()) was.said?.();
  restoreKept();

  const isSameDraft = was.draft === draftKey();
  if (isSameDraft) keepPlace(was);
  else if (before) announceOtherDraft();
  if (!isSameDraft && "opensChanges" in form.dataset) showPane("changes", { focus: false });
  recover();
  placeFocus(was, isSameDraft);
  closeRewriteMenu();
  if (field("item")) watchWriting({ isNewDraft: !isSameDraft || was.state !== form.dataset.state });
  before = null;
}

// Leaving a text box changes the key hints, which would move the button from under the pointer.
document.addEventListener("mousedown", (event) => event.target.closest(".actions > *") && event.preventDefault());

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-editor], #composer textarea")) return;
  if (target.matches("[data-editor]")) {
    markEdited();
    byId("overrule")?.remove();
  }
  changed();
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  const form = screen();
  if (detail.elt !== form) return;
  const [action, ...rest] = detail.requestConfig.parameters.do.split(":");
  command = { action, argument: rest.join(":"), taken: handOver(), said: handOverKept(detail.requestConfig.parameters.do) };
  detail.xhr.addEventListener("loadend", () => {
    command = null;
    save();
    undoIfAsked(!form.isConnected && !isRefusal());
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
    argument: command?.argument,
    said: isCommand ? command.said : null,
    draft: draftKey(),
    state: screen().dataset.state,
    caret: findCaret(),
    tab: screen().dataset.tab === "draft" && !isCommand ? "" : screen().dataset.tab,
    scrolled: [...screen().querySelectorAll(SCROLLERS)].map((each) => each.scrollTop),
  };
});

document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "screen" && arrive());

document.addEventListener("outdated", pulse);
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
