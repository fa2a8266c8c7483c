// The widths of the two side columns, which this browser remembers.

const KEY_STEP = 24;
const NARROWEST = { task: 220, said: 260 };
const DRAFT_AT_LEAST = 400;

const column = (name) => document.querySelector(`.column.${name}`);

function apply(name, width) {
  document.documentElement.style.setProperty(`--${name}-width`, width ? `${width}px` : "");
}

/** With no width, the column gets its usual one back. */
function resize(name, width) {
  const widest = column(name).offsetWidth + document.querySelector(".draft").offsetWidth - DRAFT_AT_LEAST;
  const kept = width === null ? "" : Math.round(Math.max(NARROWEST[name], Math.min(width, widest)));
  apply(name, kept);
  document.cookie = `redraft_${name}_width=${kept}; path=/; samesite=lax; max-age=${kept ? 31536000 : 0}`;
  describe(document.querySelector(`[data-resizes="${name}"]`));
}

function describe(handle) {
  handle.ariaValueNow = Math.round((100 * column(handle.dataset.resizes).offsetWidth) / handle.parentElement.offsetWidth);
}

/** Moving to the right widens the left column and narrows the right one, unless the page runs the other way. */
const direction = (name) => (column(name).offsetLeft < document.querySelector(".draft").offsetLeft ? 1 : -1);

document.addEventListener("pointerdown", (down) => {
  const handle = down.target;
  const name = handle.dataset?.resizes;
  if (!name) return;
  down.preventDefault();
  const width = column(name).offsetWidth;
  handle.setPointerCapture(down.pointerId);
  handle.onpointermove = ({ clientX }) => resize(name, width + direction(name) * (clientX - down.clientX));
  handle.onlostpointercapture = () => (handle.onpointermove = null);
});

document.addEventListener("keydown", (event) => {
  const name = event.target.dataset?.resizes;
  const step = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP, Home: 0 }[event.key];
  if (!name || step === undefined) return;
  event.preventDefault();
  resize(name, step ? column(name).offsetWidth + direction(name) * step : null);
});

document.addEventListener("dblclick", ({ target }) => target.dataset?.resizes && resize(target.dataset.resizes, null));
document.addEventListener("focusin", ({ target }) => target.dataset?.resizes && describe(target));

for (const [, name, width] of document.cookie.matchAll(/redraft_(task|said)_width=(\d+)/g)) apply(name, width);
