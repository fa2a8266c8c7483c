// What is typed for other people: notes, and messages in dialogs. It stays in this tab until the server has taken it.

import { byId, field, screen } from "./elements.js";
import { selection } from "./selection.js";

const boxes = () => [...screen().querySelectorAll("[data-kept]")];
const keyOf = (box) => `redraft:${screen().dataset.user}:${screen().dataset.base}:${box.name}`;
const MOST_SUGGESTED = 5;

let people;

function keep(box, value) {
  box.value = value;
  sessionStorage.setItem(keyOf(box), value);
}

function showQuote() {
  if (!byId("note-quote")) return;
  byId("note-quote").hidden = !field("say_quote").value;
  byId("note-quote").firstElementChild.textContent = field("say_quote").value;
}

export function restoreKept() {
  for (const box of boxes()) box.value = sessionStorage.getItem(keyOf(box)) ?? box.value;
  showQuote();
}

/** Call before a button's request. It returns what to call once the server has done as asked. */
export function handOverKept(command) {
  const keys = boxes().filter((box) => box.dataset.kept === command).map(keyOf);
  return () => keys.forEach((key) => sessionStorage.removeItem(key));
}

/** Begin a note, about the selected text if there is any. False when the page has no box for one. */
export function beginNote(found = selection()) {
  if (!byId("say-note")) return false;
  keep(field("say_quote"), found?.quote ?? "");
  keep(field("say_field"), found?.field ?? "");
  showQuote();
  byId("say-note").focus();
  return true;
}

/** Undefined when the request fails, so that the next letter tries again. */
const fetchPeople = (url) => fetch(url).then((answer) => answer.json()).then((found) => found.people, () => undefined);

async function suggest(box) {
  const typedBefore = () => box.value.slice(0, box.selectionStart).match(/(?<![\w.])@(\S*)$/)?.[1].toLowerCase();
  if (typedBefore() !== undefined) people ??= await fetchPeople(box.dataset.people);
  box.parentElement.querySelector(".mentions")?.remove();
  const typed = typedBefore();
  if (typed === undefined || !people) return;
  const list = Object.assign(document.createElement("div"), { className: "mentions row" });
  for (const { name, email } of people.filter((each) => `${each.name} ${each.email}`.toLowerCase().includes(typed)).slice(0, MOST_SUGGESTED)) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "reason", textContent: name || email });
    button.addEventListener("click", () => {
      box.setRangeText(`${name || email} `, box.selectionStart - typed.length, box.selectionStart, "end");
      box.focus();
      box.dispatchEvent(new Event("input", { bubbles: true }));
    });
    list.append(button);
  }
  box.after(list);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-kept]")) return;
  sessionStorage.setItem(keyOf(target), target.value);
  if (target.dataset.people) suggest(target);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#note-on-selection")) beginNote();
  else if (target.closest("#note-quote button")) beginNote(null);
});
