// The Tools menu. A change is saved at once, or for a new chat with its first message.
import { afterRequest, emit, on } from "./events.js";
import "./tool-search.js";
import { gettext } from "./words.js";

const GAP_PX = 8;

const menu = document.getElementById("chat-tools");
const button = document.getElementById("tools-button");
const list = document.getElementById("tool-options");
const composer = document.getElementById("composer");

const isNew = () => Boolean(composer.elements.new_agent);
const draftKey = `draft:${document.getElementById("unsent")?.dataset.user}:${location.pathname}:tools`;

// Each tool that has been turned on or off here, and that the server does not know of yet.
const unsaved = new Map();
let saving = null;

const stored = () => [...document.getElementById("tools-on").children];

function turnedOn() {
  const names = new Set(stored().map(({ value }) => value));
  for (const [name, isOn] of unsaved) isOn ? names.add(name) : names.delete(name);
  return names;
}

function markSaved(name, isOn) {
  stored().find(({ value }) => value === name)?.remove();
  if (isOn) document.getElementById("tools-on").append(Object.assign(document.createElement("data"), { value: name }));
  if (unsaved.get(name) === isOn) unsaved.delete(name);
}

function render() {
  const names = turnedOn();
  document.getElementById("tools-count").textContent = names.size || "";
  for (const shelf of list.querySelectorAll("[data-shelf]")) {
    const whole = `mcp:${shelf.dataset.shelf}`;
    const boxes = [...shelf.querySelectorAll("[type=checkbox]")];
    for (const box of boxes) {
      const isUnavailable = "unavailable" in box.dataset;
      const isImplied = "fixed" in box.dataset || (names.has(whole) && !isUnavailable);
      box.checked = names.has(box.value) || isImplied;
      box.disabled = !names.has(box.value) && (isImplied || isUnavailable);
    }
    const tools = boxes.filter(({ value }) => value !== whole);
    const counts = { used: tools.filter((box) => box.checked).length, all: tools.length };
    shelf.querySelector("[data-tally]")?.replaceChildren(counts.all ? gettext("%(used)s of %(all)s on", counts) : "");
  }
  emit("tools:shown", names);
}

function save() {
  render();
  try {
    if (isNew()) return sessionStorage.setItem(draftKey, JSON.stringify([...turnedOn()]));
    sessionStorage.removeItem(draftKey);
  } catch {
    // Storage is full or forbidden. The choice is still on the page.
  }
  if (isNew() || saving || !unsaved.size) return;
  [saving] = unsaved;
  htmx.ajax("POST", menu.dataset.turnUrl, { source: menu, values: { tool: saving[0], on: saving[1] } });
}

function open() {
  const { left, top } = button.getBoundingClientRect();
  menu.style.setProperty("--left", `${left}px`);
  menu.style.setProperty("--edge", `${innerHeight - top + GAP_PX}px`);
  list.replaceChildren(Object.assign(document.createElement("p"), { className: "hint", textContent: gettext("Loading…") }));
  const query = new URLSearchParams(isNew() ? [...turnedOn()].map((name) => ["on", name]) : { chat: menu.dataset.chat });
  htmx.ajax("GET", `${list.dataset.url}?${query}`, { source: list, target: list, swap: "innerHTML" });
}

if (menu) {
  if (isNew()) for (const name of JSON.parse(sessionStorage.getItem(draftKey)) ?? []) unsaved.set(name, true);

  menu.addEventListener("beforetoggle", ({ newState }) => newState === "open" && open());
  // Firefox shows the page, and so lets the menu be opened, before this has run.
  if (menu.matches(":popover-open")) open();
  menu.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && relatedTarget !== button && !menu.contains(relatedTarget)) menu.togglePopover(false);
  });
  list.addEventListener("change", ({ target }) => {
    if (target.type !== "checkbox") return;
    unsaved.set(target.value, target.checked);
    save();
  });

  composer.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    if (isNew()) for (const name of turnedOn()) ctx.request.body.append("tools", name);
  });
  afterRequest("#composer", ({ request: { body } }, ok) => {
    if (ok) for (const name of body.getAll("tools")) markSaved(name, true);
    save();
  });
  afterRequest("#chat-tools", (ctx, ok) => {
    if (ok) markSaved(...saving);
    else unsaved.delete(saving[0]);
    saving = null;
    save();
  });
  afterRequest("#tool-options", (ctx, ok) => (ok ? render() : ctx.response && menu.togglePopover(false)));
  on("htmx:finally:swap", render);
  on("turns:changed", save);
  render();
}
