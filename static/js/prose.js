// Renders each [data-markdown] element, whose text is its source, whenever one appears or grows.
import { emit } from "./events.js";
import { blocksOf } from "./prose/blocks.js";
import { libraries, typesetter } from "./prose/libraries.js";
import { patch } from "./prose/patch.js";
import { keepPlace } from "./prose/place.js";

// Rendering pauses after this long, and rests as long as it worked, so that a click gets its turn.
const SLICE_MS = 25;
// What a page arrives with gets longer, so that it is finished before it is first painted.
const FIRST_SLICE_MS = 250;
const WAIT_FOR_TYPESETTER_MS = 1000;

const SELECTOR = "[data-markdown]";

// Each element's { source, isStale, id, nodes }. The id sets its footnotes apart from those of others.
const states = new WeakMap();
// The elements that lag behind their source, each with its rendering once that has begun.
const pending = new Map();
// The text nodes whose source has been taken, and which stay on show until it is rendered.
const read = new WeakSet();
let count = 0;
let isScheduled = false;
let rest = null;

export const sourceOf = (element) => states.get(element)?.source ?? element.textContent;

export function setProse(element, source) {
  if (!states.has(element)) states.set(element, { id: `prose-${++count}`, nodes: [] });
  Object.assign(states.get(element), { source, isStale: true });
  if (element.firstChild) read.add(element.firstChild);
  if (!pending.has(element)) pending.set(element, null);
  if (!isScheduled) queueMicrotask(() => work(SLICE_MS));
  isScheduled = true;
}

export function appendProse(element, text) {
  if (text) setProse(element, sourceOf(element) + text);
}

function* rendering(element, state) {
  while (state.isStale) {
    state.isStale = false;
    yield* patch(element, blocksOf(state.source, state.id));
  }
}

// Returns whether the element's rendering was finished in time.
function advance(element, deadline) {
  const state = states.get(element);
  const steps = pending.get(element) ?? rendering(element, state);
  pending.delete(element);
  let isDone = !element.isConnected;
  while (!isDone && performance.now() < deadline) isDone = steps.next().done;
  state.nodes = [...element.children];
  if (isDone) emit("prose:rendered", element);
  else pending.set(element, steps);
  return isDone;
}

function work(milliseconds) {
  const start = performance.now();
  clearTimeout(rest);
  try {
    for (const element of [...pending.keys()]) if (!advance(element, start + milliseconds)) break;
  } finally {
    // Layout is part of the work, and asking for a size has it done now.
    document.body.getBoundingClientRect();
    const spent = performance.now() - start;
    isScheduled = pending.size > 0 || spent > SLICE_MS;
    if (isScheduled) rest = setTimeout(work, spent, SLICE_MS);
  }
}

// An answer that ends is sent again whole. It takes over the nodes of the one that it replaces.
function adopt(element, replaced) {
  const source = element.textContent;
  const candidates = [element, ...replaced].map((each) => states.get(each));
  const earlier = candidates.find((state) => state?.nodes.length && source.startsWith(state.source));
  states.delete(element);
  pending.delete(element);
  if (earlier) {
    states.set(element, { ...earlier });
    element.replaceChildren(...earlier.nodes.splice(0));
    keepPlace(element);
  }
  setProse(element, source);
}

const within = (node) => (node instanceof Element ? [node, ...node.querySelectorAll(SELECTOR)] : []);
// Rendered text is always inside a block, so bare text is a source, as after a morph.
const isUnread = ({ firstChild }) => firstChild instanceof Text && !read.has(firstChild);
// The last comes first, since a chat opens at its end.
const elements = () => [...document.querySelectorAll(SELECTOR)].reverse();

new MutationObserver((changes) => {
  const removed = changes.flatMap((change) => [...change.removedNodes]).flatMap(within);
  const replaced = removed.filter((element) => states.has(element) && !element.isConnected);
  for (const element of elements().filter(isUnread)) adopt(element, replaced);
}).observe(document.body, { childList: true, subtree: true });

function renderAll() {
  for (const element of elements()) setProse(element, sourceOf(element));
  work(FIRST_SLICE_MS);
}

libraries.addEventListener("load", renderAll);
renderAll();

// A chat that opens with formulas is shown once they are typeset, so that it does not jump.
if (typesetter.loading) {
  const reveal = () => document.body.classList.remove("is-typesetting");
  document.body.classList.add("is-typesetting");
  typesetter.loading.then(reveal);
  setTimeout(reveal, WAIT_FOR_TYPESETTER_MS);
}
