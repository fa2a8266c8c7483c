// Keeps what is typed in the new-item form, in this tab, through a reload, an expired sign-in or a lost connection.

const form = document.getElementById("new-item");
const restored = document.getElementById("restored");
const fields = [...form.querySelectorAll("textarea, select, input:not([type=hidden])")];
const key = `redraft:new-item:${form.dataset.member}:${form.dataset.pipeline}`;

function keep() {
  const values = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  try {
    sessionStorage.setItem(key, JSON.stringify({ once: form.elements._once.value, values }));
  } catch {
    // Storage is full or switched off; the form works without it.
  }
}

function restore() {
  const kept = JSON.parse(sessionStorage.getItem(key));
  // The server sets this cookie to the mark of the form that it last accepted for this pipeline.
  if (!kept || document.cookie.split("; ").includes(`redraft_sent_${form.dataset.pipeline}=${kept.once}`)) return;
  form.elements._once.value = kept.once;
  for (const field of fields.filter(({ name }) => kept.values[name])) {
    field.value = kept.values[field.name];
    field.closest("details")?.setAttribute("open", "");
    restored.hidden = false;
  }
}

form.addEventListener("input", keep);
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});
restored.querySelector("button").addEventListener("click", () => {
  for (const field of fields) field.value = "";
  sessionStorage.removeItem(key);
  restored.hidden = true;
  fields[0].focus();
});

(form.querySelector("[aria-invalid=true]") ?? fields[0]).focus();
if (!("bound" in form.dataset)) restore();
