// Notes to a live answer: sending the draft as one, and those that have not been read.
import { addToDraft, box, replaceDraft } from "./draft.js";
import { afterRequest, on } from "./events.js";
import { announce } from "./notices.js";
import { urlForRun } from "./transcript.js";
import { gettext } from "./words.js";

const button = document.getElementById("add-note");
const turns = document.getElementById("turns");

// The text that is on its way. It stays in the box until the server has it.
let sending = null;

export function addNote(runId) {
  if (sending !== null || !runId) return;
  sending = box.value;
  htmx.ajax("POST", urlForRun(button.dataset.url, runId), { source: button, values: { text: sending } });
}

afterRequest("#add-note", (ctx, ok) => {
  if (ok && box.value.startsWith(sending)) replaceDraft(box.value.slice(sending.length).trimStart());
  if (ok) announce(gettext("Your note will be read at the next step."));
  sending = null;
});

// The stream shows a note where it was read, while the turn still lists it as waiting.
on("work:changed", () => {
  for (const waiting of turns.querySelectorAll("[data-unread]")) {
    if (document.getElementById(waiting.dataset.unread)) waiting.remove();
  }
});

turns.addEventListener("click", ({ target }) => {
  const text = target.closest("[data-take-back]")?.parentElement.querySelector(".told-text").textContent;
  if (!text || !box) return;
  if (!box.value.includes(text)) addToDraft(text);
  box.focus();
});
