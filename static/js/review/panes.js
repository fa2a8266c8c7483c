// The tabs above the draft.

import { save } from "./autosave.js";
import { byId, field, screen } from "./elements.js";

/** Show a pane. One that is drawn on demand is fetched from `url`, or at first from its tab's address. */
export function showPane(name, { url, focus = true } = {}) {
  const form = screen();
  const pane = byId(`pane-${name}`);
  if (!pane) return;
  form.dataset.tab = name;
  for (const each of form.querySelectorAll(".pane")) each.hidden = each !== pane;
  for (const tab of form.querySelectorAll(".tabs [data-pane]")) {
    if (tab.dataset.pane === name) {
      tab.setAttribute("aria-current", "true");
      url ??= tab.href;
    } else tab.removeAttribute("aria-current");
  }
  // The changes include the edit, so the server must have it first.
  if (url && (name === "changes" || name === "history")) save().then(() => htmx.ajax("GET", url, { source: pane, target: pane }));
  if (focus) (pane.querySelector("[data-editor]:not([hidden]), [data-entry]") ?? pane).focus({ preventScroll: name !== "edit" });
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-pane], [data-write]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showPane(control.dataset.pane ?? "edit", { url: control.href });
  // The server draws an edit in the Draft pane, unless it is an edit of an older draft or of none.
  const hasUndrawnEdit = screen().matches("[data-edited]:not([data-shows-edit], [data-edit-is-behind])");
  if (control.dataset.pane === "draft" && hasUndrawnEdit && field("draft").value !== "0") byId("show-edit").click();
  if ("write" in control.dataset) {
    // As a command, so that Ctrl+Z brings the draft back.
    byId("editor").select();
    document.execCommand("delete");
  }
});
