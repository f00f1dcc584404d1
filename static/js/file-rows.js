// The entries above the message box: a file on its way, attached with its notes, or refused with its reason.
import { gettext } from "./words.js";

export const list = document.getElementById("attached");

export const rows = (selector = "li") => [...(list?.querySelectorAll(selector) ?? [])];
export const nameOf = (row) => row.querySelector(".truncate").textContent;

export function addRow(name) {
  const row = document.getElementById("attached-file").content.firstElementChild.cloneNode(true);
  Object.assign(row.querySelector(".truncate"), { textContent: name, title: name });
  row.querySelector("button").ariaLabel = gettext("Remove %(name)s", { name });
  list.append(row);
  return row;
}

export function showStage(row, words) {
  row.querySelector(".hint").textContent = words;
}

export function showRemarks(row, { notes = [], warning }) {
  const line = (textContent, className) => Object.assign(document.createElement("p"), { textContent, className });
  const before = row.querySelector(".is-warning")?.textContent;
  const lines = [...(warning ? [line(warning, "is-warning")] : []), ...notes.map((note) => line(note, ""))];
  row.querySelector(".remarks").replaceChildren(...lines);
  if (warning && warning !== before) row.scrollIntoView({ block: "nearest" });
}

// The outcome is {id} or {problem}.
export function settle(row, { id, problem }) {
  for (const part of row.querySelectorAll("progress, .hint")) part.remove();
  Object.assign(row.dataset, id ? { id } : { problem });
  if (id) return;
  row.querySelector("button").ariaLabel = gettext("Dismiss %(name)s", { name: nameOf(row) });
  showRemarks(row, { warning: gettext("Not attached. %(problem)s", { problem }) });
}
