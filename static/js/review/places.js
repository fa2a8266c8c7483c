// Which passage is meant, in terms that hold for the formatted text and its source. See reviews/core/text/places.py.

const SKIPPED = /[\s\p{C}!-\/:-@\[-`{-~↵]/gu;
// What a pane shows beside the draft's own words.
export const ASIDE = "del, [data-aside]";

const skeleton = (text) => text.replace(SKIPPED, "");

function starts(quote, text) {
  const found = [];
  for (let at = quote ? text.indexOf(quote) : -1; at >= 0; at = text.indexOf(quote, at + 1)) found.push(at);
  return found;
}

/** Where the Draft pane shows a field, or with an empty name the one text. */
export const partOf = (name) => document.querySelector(`#pane-draft [data-part="${CSS.escape(name)}"]`);

/** The offset in `source` that follows the words `before`, which may be formatted. */
export function offsetIn(source, before) {
  if (source.startsWith(before)) return before.length;
  const spaces = before.length - before.trimEnd().length;
  let [left, offset] = [skeleton(before).length, 0];
  for (const character of source) {
    if (left <= 0) break;
    left -= skeleton(character).length;
    offset += character.length;
  }
  // Signs and spaces are not in the skeleton.
  const signs = before.trimEnd().match(/[!-\/:-@]*$/)[0];
  return offset + (source.startsWith(signs, offset) ? signs.length : 0) + Math.min(spaces, 1);
}

export function wordsIn(range) {
  const copy = range.cloneContents();
  for (const each of copy.querySelectorAll(ASIDE)) each.remove();
  return copy.textContent;
}

/** "2/3" for the third of three occurrences of `quote` in `whole`, where `before` is the text ahead of it. */
export function placeInText(quote, before, whole) {
  const found = starts(skeleton(quote), skeleton(whole));
  return `${found.indexOf(skeleton(before).length)}/${found.length}`;
}

export function placeOf(range, container) {
  const whole = new Range();
  whole.selectNodeContents(container);
  const before = whole.cloneRange();
  before.setEnd(range.startContainer, range.startOffset);
  return placeInText(wordsIn(range), wordsIn(before), wordsIn(whole));
}

/** The range of a passage that the server describes in one or more spellings, or null. */
export function findRange({ field, spellings }) {
  const container = partOf(field);
  if (!container) return null;
  if (!spellings) {
    const all = new Range();
    all.selectNodeContents(container);
    return all;
  }
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(ASIDE)) nodes.push(walker.currentNode);
  const whole = nodes.map((node) => skeleton(node.data)).join("");
  for (const { quote, place } of spellings) {
    const found = starts(quote, whole);
    const [nth, total] = place.split("/").map(Number);
    if (found.length === total) return rangeAt(nodes, found[nth], found[nth] + quote.length);
  }
  return null;
}

/** From and to a place in the skeleton, with the punctuation that closes the passage. */
function rangeAt(nodes, start, end) {
  const range = new Range();
  let count = 0;
  for (const node of nodes) {
    const length = skeleton(node.data).length;
    if (count + length <= start) {
      count += length;
      continue;
    }
    if (count >= end && !/^\S/.test(node.data)) break;
    let offset = 0;
    for (const character of node.data) {
      const kept = skeleton(character).length;
      if (count >= end && (kept || /\s/.test(character))) return range;
      if (kept && count === start) range.setStart(node, offset);
      offset += character.length;
      count += kept;
      if (count > start) range.setEnd(node, offset);
    }
  }
  return range;
}
