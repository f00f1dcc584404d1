// The Files panel. It stands beside the chat where there is room, and otherwise lies over it.
import { emit, on } from "./events.js";
import { explain } from "./notices.js";

// A burst of calls, or of keys, becomes one request.
const REFRESH_AFTER_MS = 250;

const panel = document.getElementById("files");
const view = document.getElementById("files-view");
const problem = document.getElementById("files-problem");
const back = document.getElementById("files-back");
const toggle = document.getElementById("files-toggle");
const hasRoom = matchMedia("(width >= 70rem)");

// The addresses of the views that led to the one on show, which is the last.
let trail = [];
let opener = null;
let request = null;
let timer = null;
let isStale = false;

const absolute = (address) => new URL(address, location.href);
const buttonFor = (url) => [...view.querySelectorAll("[data-show]")].find((each) => absolute(each.dataset.show).href === url.href);

// Resolves to whether the view is now the one asked for.
async function load({ isRefresh = false } = {}) {
  request?.abort();
  const { signal } = (request = new AbortController());
  const url = new URL(trail.at(-1));
  const { state } = view.firstElementChild?.dataset ?? {};
  if (isRefresh && state) url.searchParams.set("state", state);
  const response = await fetch(url, { signal }).catch(() => undefined);
  const text = await response?.text().catch(() => undefined);
  if (signal.aborted) return false;
  request = null;
  panel.ariaBusy = null;
  problem.hidden = response?.ok && text !== undefined;
  if (!problem.hidden) showProblem(response, text);
  else if (response.status !== 204) show(text);
  if (isStale) refreshSoon();
  return problem.hidden;
}

function showProblem(response, text) {
  problem.querySelector("p").textContent = explain({ response, text });
  problem.querySelector("button").hidden = response?.status < 500;
  if (response?.status < 500) keepingFocus(() => view.replaceChildren());
}

// A list is morphed, so that its search box and its focus stay.
function show(text) {
  const swap = view.querySelector(".file-view") ? "innerHTML" : "innerMorph";
  keepingFocus(() => htmx.swap({ text, target: view, swap, sourceElement: view }));
  emit("file:shown", view);
}

// Outside the panel, an Escape that is meant to close it would stop the answer.
function keepingFocus(change) {
  const hadFocus = panel.contains(document.activeElement);
  change();
  if (hadFocus && !panel.contains(document.activeElement)) view.focus();
}

function refreshSoon() {
  if (!panel.open) return;
  isStale = true;
  timer ??= setTimeout(() => {
    timer = null;
    if (request || !panel.open) return;
    isStale = false;
    load({ isRefresh: true });
  }, REFRESH_AFTER_MS);
}

function go(urls) {
  trail = urls;
  if (!panel.open) present();
  view.focus();
  view.replaceChildren();
  back.hidden = trail.length < 2;
  problem.hidden = true;
  panel.ariaBusy = true;
  return load();
}

function present() {
  if (hasRoom.matches) panel.show();
  else panel.showModal();
  toggle?.setAttribute("aria-expanded", true);
}

function openFrom(element, ...addresses) {
  opener = element;
  // A page that shows another version has no list, since that is of the version on show.
  go([...(toggle ? [panel.dataset.url] : []), ...addresses].map(absolute));
}

function amend(name, value) {
  trail.at(-1).searchParams.delete("page");
  trail.at(-1).searchParams.set(name, value);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-show]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (panel.contains(control)) go([...trail, absolute(control.dataset.show)]);
  else openFrom(control, control.dataset.show);
});

view.addEventListener("click", async (event) => {
  const tab = event.target.closest("[data-tab]");
  const turner = event.target.closest("[data-page]:not([aria-disabled])");
  if (tab) {
    event.preventDefault();
    if (await go([...trail.slice(0, -1), absolute(tab.href)])) view.querySelector("[aria-current]")?.focus();
  } else if (turner) {
    amend("page", turner.dataset.page);
    if (await load()) view.scrollTop = 0;
  }
});

view.addEventListener("input", ({ target }) => {
  amend("q", target.value);
  refreshSoon();
});

back.addEventListener("click", async () => {
  const left = trail.at(-1);
  if (await go(trail.slice(0, -1))) buttonFor(left)?.focus();
});

problem.querySelector("button").addEventListener("click", () => go(trail));
document.getElementById("files-close").addEventListener("click", () => panel.close());
toggle?.addEventListener("click", () => (panel.open ? panel.close() : openFrom(toggle)));

panel.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  event.preventDefault();
  event.stopPropagation();
  panel.close();
});

panel.addEventListener("close", () => {
  if (panel.open) return; // It has only changed its place.
  request?.abort();
  view.replaceChildren();
  toggle?.setAttribute("aria-expanded", false);
  (opener.isConnected ? opener : toggle)?.focus();
});

hasRoom.addEventListener("change", () => {
  if (!panel.open) return;
  panel.close();
  present();
});

on("turns:changed", refreshSoon);
on("work:changed", refreshSoon);
on("chat:closing", () => panel.close());
