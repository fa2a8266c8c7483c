// The Items page: selection, the undo countdown, and polling only while someone can see the page.

const boxes = () => [...document.querySelectorAll("[name=selected]")];
let anchor = null;

function showSelection() {
  const all = document.getElementById("select-all");
  if (!all) return;
  const count = boxes().filter((box) => box.checked).length;
  all.checked = count > 0 && count === boxes().length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("selection").textContent = count ? `${count} selected` : "Select all";
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const more = target.closest("#more-filters");
  if (more) more.setAttribute("aria-expanded", more.getAttribute("aria-expanded") !== "true");
  if (target.id === "select-all") {
    for (const box of boxes()) box.checked = target.checked;
  } else if (target.name === "selected") {
    const [from, to] = [anchor, target].map((box) => boxes().indexOf(box)).sort((a, b) => a - b);
    if (shiftKey && from >= 0) for (const box of boxes().slice(from, to + 1)) box.checked = target.checked;
    anchor = target;
  } else {
    return;
  }
  showSelection();
});

// A second click would find everything done, and replace the results and their Undo button with refusals.
let sent = false;
document.addEventListener("submit", (event) => {
  if (!["bulk", "undo"].includes(event.target.id) || event.submitter?.hidden) return;
  if (sent) event.preventDefault();
  sent = true;
  setTimeout(() => (sent = false), 3000);
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.id === "poll" && document.hidden) event.preventDefault();
});
document.addEventListener("htmx:beforeOnLoad", (event) => {
  // The filter has changed since these counts were asked for.
  if (!event.detail.elt.isConnected) event.preventDefault();
});
document.addEventListener("visibilitychange", () => document.getElementById("poll")?.dispatchEvent(new Event("poll")));

const undo = document.getElementById("undo");
if (undo) {
  const ends = performance.now() + Number(undo.dataset.ms);
  const tick = () => {
    const left = ends - performance.now();
    undo.hidden = left <= 0;
    document.getElementById("undo-left").textContent = `${Math.ceil(left / 1000)} s left`;
    if (left > 0) setTimeout(tick, 200);
  };
  tick();
  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    const typing = target.matches("input:not([type=checkbox]), select, textarea");
    if (key.toLowerCase() === "u" && !(typing || ctrlKey || metaKey || altKey || undo.hidden)) undo.requestSubmit();
  });
}
