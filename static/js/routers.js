// The live view holds still while it is paused or hidden, and while the pointer is on a row that may be clicked.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.id !== "events") return;
  const aiming = matchMedia("(hover: hover)").matches && event.target.querySelector("tbody:hover");
  if (!document.getElementById("following").checked || document.hidden || aiming) event.preventDefault();
});
