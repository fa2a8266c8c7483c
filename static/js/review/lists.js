// A list field's entries, each in a box of its own. The field's hidden text area holds them, one on each line.

import { byId } from "./elements.js";

export const entriesOf = (field) => [...field.querySelectorAll("[data-entry]")];

function newEntry(text = "") {
  const entry = byId("new-entry").content.firstElementChild.cloneNode(true);
  entry.querySelector("textarea").value = text;
  return entry;
}

function name(field) {
  const label = field.querySelector("label").textContent;
  entriesOf(field).forEach((box, index) => (box.ariaLabel = `${label}, entry ${index + 1}`));
}

export function drawEntries(field) {
  const source = field.querySelector("[data-editor]");
  field.querySelector(".entries")?.remove();
  const entries = Object.assign(document.createElement("div"), { className: "entries" });
  const add = Object.assign(document.createElement("button"), { type: "button", className: "link small", textContent: "Add an entry" });
  add.dataset.addEntry = "";
  entries.append(document.createElement("ul"), add);
  entries.firstChild.append(...source.value.split("\n").map(newEntry));
  source.hidden = true;
  source.after(entries);
  name(field);
}

function store(field) {
  const source = field.querySelector("[data-editor]");
  source.value = entriesOf(field).map((box) => box.value).join("\n");
  name(field);
  source.dispatchEvent(new Event("input", { bubbles: true }));
}

function focusEntry(entry, at) {
  const box = entry.querySelector("textarea");
  box.focus();
  box.setSelectionRange(at ?? box.value.length, at ?? box.value.length);
}

/** A line break, typed or pasted, begins the next entry. */
function split(box) {
  const linesBefore = box.value.slice(0, box.selectionEnd).split("\n");
  const [first, ...rest] = box.value.split("\n");
  const entries = [box.parentElement, ...rest.map(newEntry)];
  box.value = first;
  box.parentElement.after(...entries.slice(1));
  focusEntry(entries[linesBefore.length - 1], linesBefore.at(-1).length);
}

/** The neighbour is what moves, so that the focus stays. */
function move(entry, by) {
  if (by < 0 && entry.previousElementSibling) entry.after(entry.previousElementSibling);
  if (by > 0 && entry.nextElementSibling) entry.before(entry.nextElementSibling);
}

function remove(entry) {
  const other = entry.previousElementSibling ?? entry.nextElementSibling ?? entry.parentElement.appendChild(newEntry());
  entry.remove();
  focusEntry(other);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-entry]")) return;
  if (target.value.includes("\n")) split(target);
  store(target.closest(".draft-field"));
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".entries button");
  if (!button) return;
  const [field, entry] = [button.closest(".draft-field"), button.closest("li")];
  if (!entry) focusEntry(field.querySelector(".entries ul").appendChild(newEntry()));
  else if (button.dataset.move) move(entry, Number(button.dataset.move));
  else remove(entry);
  store(field);
});

document.addEventListener("keydown", (event) => {
  const { target, key, altKey } = event;
  if (!target.matches("[data-entry]")) return;
  const field = target.closest(".draft-field");
  if (altKey && (key === "ArrowUp" || key === "ArrowDown")) move(target.parentElement, key === "ArrowUp" ? -1 : 1);
  else if (key === "Backspace" && !target.value && !event.repeat) remove(target.parentElement);
  else return;
  event.preventDefault();
  store(field);
});
