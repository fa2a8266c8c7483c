// The live view holds still while it is paused or hidden, and while the pointer is on a row that may be clicked.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.id !== "events") return;
  const aiming = matchMedia("(hover: hover)").matches && event.target.querySelector("tbody:hover");
  if (!document.getElementById("following").checked || document.hidden || aiming) event.preventDefault();
});

// A correction asks only for the arguments of the chosen route.
const route = document.querySelector("#correct select");
function showArguments() {
  for (const input of document.querySelectorAll("[data-routes]")) {
    input.closest(".field").hidden = !input.dataset.routes.split(" ").includes(route.value);
  }
}
route?.addEventListener("change", showArguments);
showArguments();
