// Clicking a value of the sample puts it in the box that was last used, or else in the first empty one.

const form = document.getElementById("editor");
const TARGETS = 'textarea[name$="-_value"], [name="thread"], [name="external_id"], [name="draft"], .when .subject, .when .own';

function aim(box) {
  form.querySelector(".is-target")?.classList.remove("is-target");
  box?.classList.add("is-target");
}

const firstEmpty = () => [...form.querySelectorAll('textarea[name$="-_value"], [name="thread"]')].find((box) => !box.value);

function compare(select, { path, text }) {
  if (![...select.options].some((option) => option.value === path)) select.add(new Option(`When ${path}`, path), 1);
  select.value = path;
  form.elements["when-operator"].value = "==";
  form.elements["when-value"].value = text;
}

form.addEventListener("focusin", ({ target }) => target.matches(TARGETS) && aim(target));

form.addEventListener("click", ({ target }) => {
  const leaf = target.closest("[data-path]")?.dataset;
  const box = leaf && (form.querySelector(".is-target") ?? firstEmpty());
  if (!box) return;
  if (box.matches("select")) compare(box, leaf);
  else box.setRangeText(box.matches(".own") ? leaf.path : `{{ ${leaf.path} }}`, box.selectionStart, box.selectionEnd, "end");
  for (const type of ["input", "change"]) box.dispatchEvent(new Event(type, { bubbles: true }));
  aim(firstEmpty());
});

// The list of values is drawn again after each change, and must not jump back to its top.
let scrolled = 0;
form.addEventListener("htmx:beforeSwap", () => (scrolled = document.getElementById("leaves")?.scrollTop));
form.addEventListener("htmx:afterSwap", () => document.getElementById("leaves")?.scrollTo(0, scrolled));

// Another pipeline asks for other inputs.
form.elements.pipeline.addEventListener("change", ({ target }) => {
  const isUntouched = form.elements.slug && !form.elements._sample.value && !form.elements.name.value;
  if (!isUntouched) return;
  form.dispatchEvent(new Event("submit"));
  location.search = new URLSearchParams({ pipeline: target.value });
});

aim(firstEmpty());
