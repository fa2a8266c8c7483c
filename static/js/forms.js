// What a page adds to everything that it sends. reviews/web/once.py and access.py are the server's side.

const { member } = document.body.dataset;

// Signing in again, in another tab, changes the CSRF token. The server still checks that it is the same person.
function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (member) detail.headers["X-Member"] = member;
  if (detail.verb !== "get" && csrfToken()) detail.parameters.csrfmiddlewaretoken = csrfToken();
});

document.addEventListener("formdata", ({ formData }) => {
  if (formData.has("csrfmiddlewaretoken") && csrfToken()) formData.set("csrfmiddlewaretoken", csrfToken());
});

// Back fetches a page again, with new tokens, and the browser fills in what was typed. That is the form that was
// sent, so it gets its old token back. A form that is only a button keeps the new one, and can be pressed again.
const typedIn = new WeakSet();
const nameOf = (form) => `${form.id} ${form.getAttribute("action")}`;

document.addEventListener("input", ({ target }) => target.form && typedIn.add(target.form));

document.addEventListener("submit", ({ target: form }) => {
  if (!member || !typedIn.has(form) || !form.elements._once) return;
  history.replaceState({ ...history.state, sent: { form: nameOf(form), token: form.elements._once.value } }, "");
});

const sent = history.state?.sent;
if (sent && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
  const form = [...document.forms].find((form) => nameOf(form) === sent.form && form.elements._once);
  if (form) form.elements._once.value = sent.token;
}

// A reload asks for the page instead of repeating the form, so a new key or link is shown only once.
if (document.querySelector(".shown-once")) history.replaceState(null, "", location.href);
