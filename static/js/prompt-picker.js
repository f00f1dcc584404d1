// "/" at the start of the box offers the saved prompts. The focus stays in the box meanwhile.
import { box, setDraft } from "./draft.js";
import { emit, on } from "./events.js";
import { isComposing } from "./intent.js";
import { announce } from "./notices.js";
import { gettext } from "./words.js";

// A slash, also as Chinese and Japanese keyboards type it, and no more than a name could be.
const ASKING = /^[/／](.{0,60})$/u;
const GIVE_UP_AFTER_MS = 5000;
const PREVIEW_LENGTH = 200;

const picker = document.getElementById("prompt-picker");
const list = document.getElementById("prompt-options");

let prompts = null; // As they were last fetched. Null if that has not succeeded yet.
let loading = null;
let isAsked = false;
let dismissed = null; // The text at which the list was put away. It stays away while that is added to.
let matches = [];
let activeId = null;
let announced = "";

const typed = () => ASKING.exec(box.value)?.[1];
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const activeIndex = () => Math.max(0, matches.findIndex(({ id }) => id === activeId));

export const isPicking = () => !picker.hidden;

// A name must hold every word. The very name comes first, and then those that begin so.
function matching(query) {
  const wanted = folded(query).trim();
  const words = wanted.split(/\s+/);
  const rank = ({ name }) => (folded(name) === wanted) + folded(name).startsWith(wanted);
  const found = (prompts ?? []).filter(({ name }) => words.every((word) => folded(name).includes(word)));
  return found.sort((a, b) => rank(b) - rank(a));
}

// With nothing to offer for what follows the slash, the text is a message like any other.
function whatToShow() {
  if (!isAsked) return null;
  if (matches.length) return "found";
  if (!typed() && prompts) return "empty";
  if (loading) return "loading";
  return typed() ? null : "failed";
}

function line(text, className) {
  return Object.assign(document.createElement("span"), { textContent: text, className, dir: "auto" });
}

// A row that is there already stays, so that a press on it outlasts a refresh.
function showOptions() {
  const rows = matches.map(({ id, name, text }) => {
    const lines = [line(`/${name}`, "truncate"), line(text.slice(0, PREVIEW_LENGTH), "hint truncate")];
    const row = Object.assign(document.createElement("li"), { id: `option-${id}`, role: "option" });
    row.append(...lines);
    return row;
  });
  const looks = (each) => [...each].map(({ id, textContent }) => id + textContent).join();
  if (looks(rows) !== looks(list.children)) list.replaceChildren(...rows);
}

function showActive() {
  const active = list.children[activeIndex()];
  for (const row of list.children) row.ariaSelected = row === active;
  if (active) box.setAttribute("aria-activedescendant", active.id);
  else box.removeAttribute("aria-activedescendant");
}

function render() {
  matches = isAsked ? matching(typed() ?? "") : [];
  const shown = whatToShow();
  picker.hidden = !shown;
  for (const part of picker.children) part.hidden = part.dataset.when !== shown;
  showOptions();
  showActive();
  const note = picker.querySelector("p:not([hidden], [data-when=loading])")?.textContent ?? "";
  const news = matches.length ? gettext("Saved prompts: %(count)s.", { count: matches.length }) : note;
  if (news && news !== announced) announce(news);
  announced = news;
}

// Fetched each time that the list opens, since another tab may have saved one.
function load() {
  const request = fetch(picker.dataset.url, { signal: AbortSignal.timeout(GIVE_UP_AFTER_MS) })
    .then((response) => response.json())
    .catch(() => ({}))
    .then((reply) => {
      if (loading !== request) return;
      [prompts, loading] = [reply.prompts ?? prompts, null];
      render();
    });
  loading = request;
}

function follow() {
  const wasAsked = isAsked;
  isAsked = dismissed === null && typed() !== undefined;
  if (isAsked && !wasAsked) load();
  if (isAsked || wasAsked) render();
}

function close() {
  isAsked = false;
  render();
}

function dismiss() {
  dismissed = box.value;
  close();
  box.focus();
}

function take({ text }) {
  setDraft(text);
  dismiss();
  box.scrollTop = box.scrollHeight;
  announce(gettext("The prompt is in the box."));
  emit("draft:replaced");
}

// Takes the marked prompt. If the prompts are still on their way, they decide what the key meant.
export async function pickOr(treatAsMessage) {
  const text = box.value;
  while (loading && !matches.length && isPicking()) await loading;
  if (!isAsked || box.value !== text) return;
  if (matches.length) take(matches[activeIndex()]);
  else if (!isPicking()) treatAsMessage();
}

function onKey(event) {
  if (!isPicking() || isComposing(event)) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") {
    event.stopPropagation(); // It would stop the answer.
    dismiss();
  } else if (event.shiftKey || event.target !== box) {
    return;
  } else if (step && matches.length) {
    activeId = matches.at((activeIndex() + step) % matches.length).id;
    showActive();
    list.children[activeIndex()].scrollIntoView({ block: "nearest" });
  } else if (event.key === "Tab" && ["found", "loading"].includes(whatToShow())) {
    pickOr(() => {}); // An early Tab would move to Stop, where the Enter that follows would press it.
  } else {
    return;
  }
  event.preventDefault();
}

if (picker) {
  box.addEventListener("input", () => {
    if (!typed() || !box.value.startsWith(dismissed)) dismissed = null;
    activeId = null;
    follow();
    list.scrollTop = 0;
  });
  box.addEventListener("focus", follow);
  for (const part of [box, picker]) {
    part.addEventListener("keydown", onKey);
    part.addEventListener("focusout", ({ relatedTarget }) => {
      if (isAsked && relatedTarget !== box && !picker.contains(relatedTarget)) close();
    });
  }
  // The box keeps the focus, and a phone its keyboard.
  picker.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => {
    const chosen = matches[[...list.children].indexOf(target.closest("li"))];
    if (chosen) take(chosen);
  });
  on("composer:sent", () => {
    dismissed = null;
    close();
  });
  on("status:shown", () => isPicking() && load());
  if (document.activeElement === box) follow();
}
