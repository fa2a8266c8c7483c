// Behaviour that any page asks for with data attributes. docs/design-system.md lists them.

const banner = document.getElementById("banner");
const confirmation = document.getElementById("confirm");

export function showError(message) {
  banner.querySelector("span").textContent = message;
  banner.hidden = false;
}

export function clearError() {
  banner.hidden = true;
}

export function explainStatus(status) {
  if (status === 403) return "That was refused. Your role or your sign-in may have changed: reload the page.";
  if (status === 404) return "That is no longer here. Reload the page.";
  return `The server could not do that (error ${status}). What you typed is still here; try again.`;
}

export const OFFLINE = "The connection is lost. What you typed is still here; try again when it is back.";

function ask(question, label) {
  confirmation.querySelector("p").textContent = question;
  confirmation.querySelector("[value=yes]").textContent = label || "Continue";
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.addEventListener("close", () => resolve(confirmation.returnValue === "yes"), { once: true });
  });
}

async function copy(button) {
  const source = button.dataset.copy ? document.getElementById(button.dataset.copy) : button.previousElementSibling;
  const label = button.querySelector("span") ?? button;
  label.dataset.was ??= label.textContent;
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    label.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (label.textContent = label.dataset.was), 2000);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  document.cookie = `redraft_theme=${theme}; path=/; max-age=31536000; samesite=lax`;
  for (const button of document.querySelectorAll("[data-set-theme]")) {
    button.setAttribute("aria-pressed", button.dataset.setTheme === theme);
  }
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-item")) menu.open = false;
  }
  const control = target.closest("[data-open], [data-close], [data-copy], [data-dismiss], [data-print], [data-set-theme]");
  if (!control) return;
  const { dataset } = control;
  if ("open" in dataset) document.getElementById(dataset.open).showModal();
  if ("close" in dataset) control.closest("dialog").close();
  if ("copy" in dataset) copy(control);
  if ("dismiss" in dataset) control.closest(".notice").hidden = true;
  if ("print" in dataset) print();
  if ("setTheme" in dataset) setTheme(dataset.setTheme);
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

const confirmed = new WeakSet();
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm ?? form.dataset.confirm;
  if (!question || confirmed.has(form)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!(await ask(question, submitter?.textContent.trim()))) return;
  confirmed.add(form);
  form.requestSubmit(submitter);
  confirmed.delete(form);
}, true);

document.addEventListener("htmx:confirm", async (event) => {
  if (!event.detail.question) return;
  event.preventDefault();
  if (await ask(event.detail.question)) event.detail.issueRequest(true);
});
for (const failure of ["htmx:sendError", "htmx:timeout"]) document.addEventListener(failure, () => showError(OFFLINE));
document.addEventListener("htmx:responseError", ({ detail }) => showError(explainStatus(detail.xhr.status)));
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && banner.textContent.includes(OFFLINE)) clearError();
});
