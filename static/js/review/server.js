// Background requests of the review screen, and telling the reviewer when they fail.

import { OFFLINE, clearError, explainStatus, showError } from "../app.js";
import { byId, field, screen } from "./elements.js";

let troubled = false;

export function tell(message, linkText = "") {
  const notice = byId("live-notice");
  notice.querySelector("span").textContent = message;
  notice.querySelector("a").textContent = linkText;
  notice.querySelector("a").hidden = !linkText;
  notice.hidden = false;
}

export function tellSignedOut() {
  tell("Your sign-in has expired, so nothing more was sent. What you typed is kept.", "Sign in again");
}

/** Put HTML from the server into the elements with these ids. What is unchanged is not announced again. */
export function fill(parts = {}) {
  for (const [id, html] of Object.entries(parts)) {
    const element = byId(id);
    if (element && element.innerHTML.trim() !== html) element.innerHTML = html;
  }
}

/** Say something in the footer, and to screen readers. */
export function say(message) {
  for (const line of document.querySelectorAll("#said, #spoken")) line.textContent = message;
}

export function withToken(values) {
  // Multipart, since percent-encoding triples most scripts' text and takes the server far more memory to decode.
  const body = new FormData();
  for (const [name, value] of new URLSearchParams(values)) body.append(name, value);
  body.set("csrfmiddlewaretoken", field("csrfmiddlewaretoken").value);
  body.set("_member", field("_member").value);
  return body;
}

/** The answer as JSON, or null once the page has said what went wrong. */
export async function post(url, values, { ifGone } = {}) {
  try {
    const response = await fetch(url, {
      method: "POST",
      body: withToken(values),
      headers: { "HX-Request": "true" },
      signal: AbortSignal.timeout(30_000),
    });
    if (response.headers.has("HX-Redirect")) {
      tellSignedOut();
      return null;
    }
    if (response.ok) {
      if (troubled) clearError();
      troubled = false;
      return await response.json();
    }
    if (response.status === 404) ifGone?.();
    showError(explainStatus(response.status));
  } catch {
    showError(OFFLINE);
  }
  troubled = true;
  return null;
}

/** Draw the screen again from the server. It gives way to the request of a button. */
export function refresh() {
  return htmx.ajax("GET", screen().dataset.url, { source: "#main", target: "#screen", swap: "outerHTML" });
}
