// Shows the turns that changed. A send's reply brings its own, and any others are fetched.
import { emit, on } from "./events.js";
import { announce } from "./notices.js";
import { gettext } from "./words.js";

// While a send's reply is open, it is given this long to bring a change before that is fetched.
const GRACE_MS = 500;

const turns = document.getElementById("turns");
export const shownVersion = () => Number(document.getElementById("version").value);

let openReplies = 0;

export const liveTurn = () => turns.querySelector("[data-stream-url]");
export const runSentAs = (id) => turns.querySelector(`[data-client-id="${id}"]`)?.dataset.run;
// After a restart, another run has taken over the same turn.
export const turnOf = (id) => turns.querySelector(`[data-run="${id}"], [data-resumes~="${id}"]`);
export const hasRun = (id) => Boolean(turnOf(id));
// A template writes an id of zeros into an address whose run it cannot know.
export const urlForRun = (url, id) => url.replace("00000000-0000-0000-0000-000000000000", id);

// Returns the function that ends the expectation.
export function expectChanges() {
  openReplies++;
  return () => openReplies--;
}

export function showChanges({ html, version, isRedrawn }) {
  const swap = isRedrawn ? "innerHTML" : turns.getAttribute("hx-swap");
  if (version > shownVersion()) htmx.swap({ text: html, target: turns, swap, sourceElement: turns });
}

function fetchIf(isBehind) {
  const check = () => isBehind() && emit("conversation:changed");
  if (openReplies) setTimeout(check, GRACE_MS);
  else check();
}

on("run:stopped", () => fetchIf(liveTurn));

on("status:shown", ({ version }) => fetchIf(() => version > shownVersion()));

// A reply that has been overtaken must not put older turns back. Nor may it draw the same ones
// again, which would lose a selection, or a click that is half made.
on("htmx:before:swap", ({ ctx, tasks }, event) => {
  if (ctx.sourceElement !== turns) return;
  const version = Number(tasks.find((task) => task.target?.id === "version")?.fragment.firstElementChild.value);
  if (version < shownVersion()) return event.preventDefault();
  const redraw = tasks.find((task) => task.target === turns && task.swapSpec.style === "innerHTML");
  if (redraw && version === shownVersion()) tasks.splice(tasks.indexOf(redraw), 1);
});

// A turn is morphed from the one that is shown, whose nodes hold what its reader has selected, scrolled
// and focused. A live answer is left to its stream, which may be ahead of this reply.
// Another run's turn replaces the one that is shown, and is streamed afresh.
on("htmx:before:swap", ({ ctx, tasks }, { defaultPrevented }) => {
  const upsert = !defaultPrevented && ctx.sourceElement === turns && tasks.find((task) => task.swapSpec.style === "upsert");
  for (const turn of upsert?.fragment?.querySelectorAll(".turn") ?? []) {
    const shown = document.getElementById(turn.id);
    const [wasLive, isLive] = [shown, turn].map((each) => Boolean(each?.dataset.streamUrl));
    if (shown?.dataset.run !== turn.dataset.run || (isLive && !wasLive)) continue;
    turn.remove();
    shown.querySelector(".answer")?.toggleAttribute("hx-morph-skip", isLive);
    htmx.swap({ text: turn.outerHTML, target: shown, swap: "outerMorph", sourceElement: shown });
    if (wasLive && !isLive) announce(describe(shown));
    emit("turns:changed");
  }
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

// Later turns take their button's place, and its focus.
on("htmx:before:swap", ({ ctx }) => {
  if (!ctx.sourceElement.matches(".later")) return;
  const last = ctx.sourceElement.previousElementSibling;
  const focus = () => Object.assign(last.nextElementSibling, { tabIndex: -1 }).focus({ preventScroll: true });
  document.addEventListener("turns:changed", focus, { once: true });
});

function describe(turn) {
  const waiting = turn.querySelector(".approval > p, .retrying")?.textContent;
  if (turn.dataset.streamUrl) return waiting ?? gettext("Answering. Press Escape to stop.");
  return turn.querySelector("[data-outcome]")?.textContent.trim() ?? gettext("The answer is complete.");
}

// A run that takes over has copies of the steps, with other ids and the same positions.
function keepUnfolded(replaced) {
  for (const { id, dataset } of replaced.querySelectorAll?.("details[open]") ?? []) {
    const same = dataset.position ? `[data-position="${dataset.position}"]` : id.startsWith("reasoning-") && ".reasoning";
    const copy = same && turnOf(replaced.dataset.run)?.querySelector(same);
    (document.getElementById(id) || copy || null)?.setAttribute("open", "");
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
