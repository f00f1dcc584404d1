// An agent's editor: it guards unsaved edits, and gives them to the trial beside it.
import { afterRequest } from "./events.js";
import { explain, hideError, showError } from "./notices.js";

// Typing becomes one request.
const SHOW_AFTER_MS = 600;

const form = document.getElementById("agent-form");
const pane = document.getElementById("trial");
const frame = document.getElementById("trial-frame");
const again = document.getElementById("trial-again");
const unsaved = document.getElementById("unsaved-edits");

const fields = () => new URLSearchParams(new FormData(form));

// The controls are read one by one, since tool-picker.js changes a form's data once it has loaded.
function stateOf({ elements }) {
  const valueOf = ({ selectedOptions, value }) => (selectedOptions ? [...selectedOptions].map(valueOf) : value);
  return JSON.stringify([...elements].filter(({ name }) => name).map((each) => [valueOf(each), each.checked]));
}

// Somebody may have typed before this module loaded.
function stateAsRendered() {
  const copy = form.cloneNode(true);
  copy.reset();
  return stateOf(copy);
}

const asStored = "unsavedEdits" in form.dataset ? null : stateAsRendered();
const hasEdits = () => stateOf(form) !== asStored;

let isSaving = false;
let timer = null;
let queue = Promise.resolve();

// One at a time, so that an older state of the form never lands last. Resolves to the reply, if any.
function updateTrial(afresh = false) {
  clearTimeout(timer);
  const post = () => {
    const body = fields();
    if (afresh) body.set("afresh", "on");
    return fetch(pane.dataset.url, { method: "POST", body }).catch(() => undefined);
  };
  return (queue = queue.then(post));
}

async function start(afresh) {
  hideError();
  const response = await updateTrial(afresh);
  const text = await response?.text();
  if (!response?.ok) return showError(explain({ response, text }));
  document.getElementById("trial-intro").hidden = true;
  frame.hidden = again.hidden = false;
  frame.addEventListener("load", () => frame.contentDocument?.getElementById("draft")?.focus(), { once: true });
  // Replaced, so that Back leaves the editor.
  frame.contentWindow.location.replace(JSON.parse(text).url);
}

// A trial that is still empty shows the name, description and starters as they are typed.
async function showEdits() {
  const chat = frame.contentDocument;
  if (frame.hidden || !chat || chat.querySelector(".turn")) return;
  if ((await updateTrial())?.ok) chat.dispatchEvent(new CustomEvent("trial:updated"));
}

form.addEventListener("input", () => {
  isSaving = false;
  unsaved.hidden = !hasEdits();
  clearTimeout(timer);
  timer = setTimeout(showEdits, SHOW_AFTER_MS);
});
form.addEventListener("submit", () => (isSaving = true));
// The browser can point only at a field that is on show.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), { capture: true });
addEventListener("beforeunload", (event) => !isSaving && hasEdits() && event.preventDefault());
unsaved.hidden = !hasEdits();

document.getElementById("trial-start").addEventListener("click", () => start(false));
again.addEventListener("click", () => start(true));
frame.addEventListener("trial:asking", ({ detail }) => (detail.updated = updateTrial()));
// A reload may have left the trial with edits that the editor no longer has.
if (!frame.hidden) addEventListener("load", showEdits);

afterRequest("#share-agent", (ctx, ok) => ok && ctx.sourceElement.reset());
afterRequest("#shares button", (ctx, ok) => ok && document.getElementById("share-with").focus({ preventScroll: true }));
