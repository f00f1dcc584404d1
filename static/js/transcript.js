// Fetches the turns that changed whenever the server has a newer version than the page.
import { afterRequest, emit, on } from "./events.js";
import { announce, showError } from "./notices.js";
import { gettext } from "./words.js";

const turns = document.getElementById("turns");
const version = () => document.getElementById("version");

export const liveTurn = () => turns.querySelector("[data-stream-url]");
export const runSentAs = (id) => turns.querySelector(`[data-client-id="${id}"]`)?.dataset.run;
export const hasRun = (id) => Boolean(turns.querySelector(`[data-run="${id}"]`));

on("status:shown", (status) => {
  if (status.version > Number(version().value)) emit("conversation:changed");
  const isSaved = !("unsaved" in version().dataset);
  if (status.version === null && isSaved) showError(gettext("This chat has been deleted, or is no longer shared with you."));
});

// A teammate's role has changed, and the page has a composer that it should not, or lacks one.
afterRequest("#turns", (ctx, ok) => {
  if (ok && "takesPart" in version().dataset !== Boolean(document.getElementById("composer"))) location.reload();
});

// Earlier turns go in above, and must not move what is being read.
on("htmx:before:swap", ({ ctx }) => {
  if (!ctx.sourceElement.matches(".earlier")) return;
  const first = ctx.sourceElement.nextElementSibling;
  const top = first.getBoundingClientRect().top;
  const restore = () => {
    document.getElementById("scroller").scrollTop += first.getBoundingClientRect().top - top;
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  };
  document.addEventListener("turns:changed", restore, { once: true });
});

function describe(turn) {
  const waiting = turn.querySelector(".approval > p, .retrying")?.textContent;
  if (turn.dataset.streamUrl) return waiting ?? gettext("Answering. Press Escape to stop.");
  return turn.querySelector("[data-outcome]")?.textContent.trim() ?? gettext("The answer is complete.");
}

function keepUnfolded(replaced) {
  for (const { id } of replaced.querySelectorAll?.("details[open]") ?? []) {
    document.getElementById(id)?.setAttribute("open", "");
  }
}

new MutationObserver((changes) => {
  changes.flatMap((change) => [...change.removedNodes]).forEach(keepUnfolded);
  const last = turns.lastElementChild;
  if (changes.some((change) => [...change.addedNodes].includes(last))) announce(describe(last));
  // A new chat gets its own address with its first turn.
  if (location.pathname !== turns.dataset.url) history.replaceState(null, "", turns.dataset.url);
  emit("turns:changed");
}).observe(turns, { childList: true });
