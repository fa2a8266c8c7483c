// Selecting words in the draft shows the passage of the references that is closest to them.

import { byId } from "./elements.js";
import { selection } from "./selection.js";
import { withToken } from "./server.js";

let timer;
let asked = "";

async function show() {
  const place = byId("closest");
  const words = place && selection()?.quote;
  if (!words || words === asked) return;
  asked = words;
  const response = await fetch(place.dataset.url, { method: "POST", body: withToken({ words }), headers: { "HX-Request": "true" } });
  const html = response.ok ? await response.text() : "";
  if (asked === words) place.innerHTML = html;
}

document.addEventListener("selectionchange", () => {
  clearTimeout(timer);
  timer = setTimeout(() => show().catch(() => (asked = "")), 300);
});
