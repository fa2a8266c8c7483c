// Going from change to change in the Changes pane.

import { byId } from "./elements.js";

const pane = () => byId("pane-changes");
const all = () => [...pane().querySelectorAll(".change")];

// The change to show when the pane has loaded. After one is taken back, the next has its number.
let resumeAt = 0;

function goTo(change) {
  for (const each of all()) each.classList.toggle("current", each === change);
  change?.scrollIntoView({ block: "center" });
}

export function stepThroughChanges(by) {
  const changes = all();
  const at = changes.findIndex((each) => each.matches(".current"));
  goTo(changes[(at + by + changes.length) % changes.length]);
}

export const takeBackCurrent = () => pane().querySelector(".change.current [name=do]")?.click();

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-step]");
  if (step) stepThroughChanges(Number(step.dataset.step));
  else if (target.matches(".change [name=do]")) resumeAt = all().indexOf(target.closest(".change"));
});

document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target !== pane()) return;
  goTo(all()[resumeAt] ?? all().at(-1));
  resumeAt = 0;
});
