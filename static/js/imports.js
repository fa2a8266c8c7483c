// The import pages work without this. It adds hints, and refuses a file that is too large before it is sent.

const pipeline = document.querySelector("select[name=pipeline]");
const file = document.querySelector("input[type=file]");
const preview = document.querySelector("#preview");

function showExpectedColumns() {
  for (const hint of document.querySelectorAll("[data-pipeline]")) hint.hidden = hint.dataset.pipeline !== pipeline.value;
}

if (pipeline) {
  pipeline.addEventListener("change", showExpectedColumns);
  showExpectedColumns();
}

if (file) {
  for (const type of ["dragenter", "dragleave", "drop"]) {
    file.addEventListener(type, () => file.classList.toggle("over", type === "dragenter"));
  }
  file.addEventListener("change", () => {
    const limit = Number(file.dataset.limit);
    const tooLarge = file.files[0]?.size > limit;
    file.setCustomValidity(tooLarge ? `The file is larger than the limit of ${limit / 1e6} MB. Split it.` : "");
    if (tooLarge) file.reportValidity();
  });
}

preview?.addEventListener("input", ({ target }) => {
  if (target.name === "first") {
    const label = preview.querySelector("#start span");
    label.textContent = target.value && target.validity.valid ? `Import the first ${target.value}` : label.dataset.all;
  } else if (target.name !== "skip_bad_rows") preview.classList.add("changed");
});

// Enter would press the form's first button, which only updates the preview.
preview?.elements.first?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  preview.querySelector("#start").click();
});
