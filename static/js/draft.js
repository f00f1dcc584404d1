// The text box: it grows with its text, which with its files and picked model survives a reload and a failed send.
import { emit, on } from "./events.js";

export const box = document.getElementById("draft");
// It shows the draft to somebody who can no longer send it.
const unsent = document.getElementById("unsent");

// By address, so that a new chat's draft is there again although its id is not.
const currentKey = () => `draft:${unsent.dataset.user}:${location.pathname}`;
let key = currentKey();
let files = JSON.parse(sessionStorage.getItem(`${key}:files`)) ?? [];
let picked = JSON.parse(sessionStorage.getItem(`${key}:pick`));
let canSend = Boolean(box);

function store(name, value) {
  try {
    if (value) sessionStorage.setItem(name, value);
    else sessionStorage.removeItem(name);
  } catch {
    // Storage is full or forbidden. The draft is still on the page.
  }
}

function changed() {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
  store(key, box.value);
  if (!canSend) showUnsent();
}

function showUnsent() {
  const text = box?.value ?? sessionStorage.getItem(key) ?? "";
  unsent.querySelector("textarea").value = text;
  unsent.hidden = !text.trim();
}

export function setDraft(text) {
  box.value = text;
  changed();
}

// The composer is told, since a script's change fires no input event.
export function replaceDraft(text) {
  setDraft(text);
  emit("draft:replaced");
}

export const addToDraft = (text) => replaceDraft([box.value, text].filter(Boolean).join("\n\n"));

// Each file is {name}, with its `id` once it is attached, or the `problem` for which it is not.
export const draftFiles = () => files;

export function setDraftFiles(attached) {
  files = attached;
  store(`${key}:files`, files.length && JSON.stringify(files));
}

// A model or effort that has been picked, and not yet used.
export const draftPick = () => picked;

export function setDraftPick(choice) {
  picked = choice;
  store(`${key}:pick`, picked && JSON.stringify(picked));
}

if (box) {
  box.addEventListener("input", changed);
  addEventListener("resize", changed);
  on("turns:changed", () => {
    for (const name of [key, `${key}:files`, `${key}:pick`]) sessionStorage.removeItem(name);
    key = currentKey();
    changed();
    setDraftFiles(files);
    setDraftPick(picked);
  });
  setDraft(box.value || sessionStorage.getItem(key) || "");
} else {
  showUnsent();
}

on("chat:closed", () => {
  canSend = false;
  showUnsent();
});
