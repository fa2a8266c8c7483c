// For pages that answer a form with a secret. Sending it again would make a second key, or end the link just copied.

// A reload now asks for the page instead of repeating the form.
history.replaceState(null, "", location.href);

// A double click sends the form once.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("action") !== location.pathname) return;
  if (event.timeStamp - sentAt < 3000) event.preventDefault();
  else sentAt = event.timeStamp;
});
