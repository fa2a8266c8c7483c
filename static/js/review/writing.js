// Shows text as the model writes it: a whole draft, the passages of a scoped redraft, or the reviewer's rewrite.

import { byId, field, screen } from "./elements.js";
import { findRange } from "./places.js";
import { post } from "./server.js";

const POLL_MS = 200;
const RETRY_MS = 1500;

let timer;

function highlight(name, ranges) {
  if (ranges.length) CSS.highlights?.set(name, new Highlight(...ranges));
  else CSS.highlights?.delete(name);
}

/** Put an element right after a passage, or at the top of the pane when the passage cannot be found. */
function putAfter(anchor, element) {
  const range = findRange(anchor);
  if (!range) {
    byId("pane-draft").prepend(element);
    return null;
  }
  const end = range.cloneRange();
  end.collapse();
  const mark = end.endContainer.parentElement.closest("mark");
  if (mark?.lastChild === end.endContainer && end.endOffset === end.endContainer.length) mark.after(element);
  else end.insertNode(element);
  return range;
}

function bringIntoView(target) {
  const { top, bottom } = target.getBoundingClientRect();
  const pane = byId("pane-draft");
  const view = pane.getBoundingClientRect();
  const scrolls = pane.scrollHeight > pane.clientHeight;
  const [from, to] = scrolls ? [view.top, view.bottom] : [0, innerHeight - 150];
  if (top < from || bottom > to) (scrolls ? pane : window).scrollBy(0, top - from - (to - from) / 3);
}

function showPassages(passages) {
  const shown = [...screen().querySelectorAll("ins.passage")];
  if (shown.length !== passages.length) {
    for (const each of shown.splice(0)) each.remove();
    const ranges = passages.map(({ at }) => {
      const words = Object.assign(document.createElement("ins"), { className: "passage written" });
      words.dataset.aside = "";
      shown.push(words);
      return putAfter(at, words);
    });
    highlight("replaced", ranges.filter(Boolean));
    if (shown.length) bringIntoView(shown[0]);
  }
  passages.forEach(({ text }, index) => (shown[index].textContent = text));
}

function showWhole(text) {
  const pane = byId("pane-draft");
  const follows = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
  pane.classList.toggle("is-previewing", Boolean(text));
  byId("preview").textContent = text;
  if (text && follows) pane.scrollTop = pane.scrollHeight;
}

function showDraft({ status, seconds, preview }) {
  if (byId("activity")) byId("activity").textContent = status;
  if (byId("elapsed")) byId("elapsed").textContent = `${seconds} s`;
  // While the critics work there is none, and the last stays until the page draws the new draft.
  if (!preview) return;
  const isAboutThisText = String(preview.base) === field("draft").value && !("showsEdit" in screen().dataset);
  showPassages(isAboutThisText ? preview.passages : []);
  showWhole(preview.whole);
}

/** Returns whether more is to come. */
function showRewrite(rewrite) {
  const box = byId("rewrite");
  const { state, text, error } = String(rewrite?.id) === box.dataset.id ? rewrite : { state: "failed", text: "", error: "It was ended in another tab." };
  box.dataset.state = state;
  box.querySelector("ins").textContent = text;
  const note = error ?? (state === "done" && !text ? "The passage is removed" : "");
  if (note) box.querySelector(".note").textContent = note;
  if (state !== "writing") {
    byId("spoken").textContent = note || text;
    bringIntoView(box);
  }
  if (state === "failed") highlight("replaced", []);
  byId("accept-rewrite").disabled = state !== "done";
  return state === "writing";
}

async function poll(form) {
  const answer = await post(`${form.dataset.base}writing/`, []);
  if (!form.isConnected) return;
  let goesOn = !answer;
  if (answer && byId("rewrite")) goesOn = showRewrite(answer.rewrite);
  else if (answer) {
    if (answer.draft) showDraft(answer.draft);
    goesOn = Boolean(answer.draft);
    if (answer.state !== form.dataset.state) form.dispatchEvent(new Event("outdated", { bubbles: true }));
  }
  if (goesOn) timer = setTimeout(poll, answer && !answer.draft?.waits && !document.hidden ? POLL_MS : RETRY_MS, form);
}

/** Call when the screen has been drawn. */
export function watchWriting({ isNewDraft }) {
  clearTimeout(timer);
  const form = screen();
  const rewrite = byId("rewrite");
  highlight("replaced", rewrite ? [putAfter(JSON.parse(rewrite.dataset.at), rewrite)].filter(Boolean) : []);
  const scope = JSON.parse(byId("pane-draft").dataset.scope ?? "[]");
  const redrafted = scope.map(findRange).filter(Boolean);
  highlight("redrafted", redrafted);
  if (rewrite) bringIntoView(rewrite);
  else if (isNewDraft && redrafted.length) bringIntoView(redrafted[0]);
  if (rewrite || "writing" in form.dataset) poll(form);
}
