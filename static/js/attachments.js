// Files for the next message, from the picker, a paste or a drop.
import { box, draftFiles, setDraftFiles } from "./draft.js";
import { emit, on } from "./events.js";
import "./file-remarks.js";
import { addRow, list, nameOf, rows, settle, showStage } from "./file-rows.js";
import { announce, hideError, showError } from "./notices.js";
import { csrfToken, postFile } from "./post-file.js";
import { gettext } from "./words.js";

// A browser has six connections to a host, and Stop needs one.
const UPLOADS_AT_ONCE = 2;

const picker = document.getElementById("picker");
const strays = document.getElementById("strays");
const dismissAll = document.getElementById("dismiss-refused");

const waiting = new Map(); // Files by their rows, in the order in which they came.
const uploads = new Map(); // What aborts each row's upload.

export const attachedIds = () => rows("[data-id]").map((row) => row.dataset.id);
export const pendingNames = () => [...uploads.keys(), ...waiting.keys()].map(nameOf);

function changed() {
  setDraftFiles(rows().map((row) => ({ ...row.dataset, name: nameOf(row) })));
  dismissAll.hidden = rows("[data-problem]").length < 2;
  emit("attachments:changed");
}

export function forgetAttached(ids) {
  for (const row of rows("[data-id]")) if (ids.includes(row.dataset.id)) row.remove();
  changed();
}

// Resolves to whether the server is now without the file.
async function discard(id) {
  const request = { method: "DELETE", headers: { "X-CSRFToken": csrfToken() } };
  const response = await fetch(`${list.dataset.url}/${id}`, request).catch(() => null);
  return response?.ok || response?.status === 404;
}

// Resolves to this person's unsent files, from any tab, or to null.
async function fetchUnsent() {
  const response = await fetch(list.dataset.url).catch(() => null);
  return response?.ok ? (await response.json()).attachments : null;
}

function remove(row) {
  waiting.delete(row);
  uploads.get(row)?.abort();
  if (row.dataset.id) discard(row.dataset.id);
  row.remove();
  box.focus();
  changed();
}

function add(files) {
  if (!box.checkVisibility()) return; // The chat has been closed.
  strays.hidden = true;
  // A file that is tried again takes the place of its refusal.
  const names = [...files].map(({ name }) => name);
  for (const row of rows("[data-problem]")) if (names.includes(nameOf(row))) row.remove();
  for (const file of files) waiting.set(addRow(file.name), file);
  uploadNext();
}

function uploadNext() {
  const most = Number(picker.dataset.maxFiles);
  for (const [row, file] of waiting) {
    const problem = problemWith(file, most);
    // One that is on its way may yet be refused, which leaves a place for this one.
    if (!problem && uploads.size >= Math.min(UPLOADS_AT_ONCE, most - attachedIds().length)) continue;
    waiting.delete(row);
    if (problem) refuse(row, problem);
    else upload(row, file);
  }
  changed();
}

function problemWith(file, most) {
  const isImage = /^image\/(png|jpeg|gif|webp)$/.test(file.type);
  const limit = Math.min(picker.dataset.maxBytes, isImage ? picker.dataset.maxImageBytes : Infinity);
  const size = limit / 2 ** 20;
  if (file.size > limit && isImage) return gettext("The image is over the limit of %(size)s MiB. Save a smaller copy.", { size });
  if (file.size > limit) return gettext("The file is over the limit of %(size)s MiB. Split it, or attach the part that matters.", { size });
  if (attachedIds().length >= most) return gettext("A message takes %(most)s files. Attach this one to the next.", { most });
  return "";
}

function refuse(row, problem) {
  settle(row, { problem });
  announce(`${nameOf(row)}: ${problem}`);
}

async function upload(row, file) {
  const aborter = new AbortController();
  uploads.set(row, aborter);
  showStage(row, gettext("Uploading…"));
  const { reply, problem, code } = await post(row, file, aborter.signal);
  uploads.delete(row);
  if (reply) {
    settle(row, reply);
    announce(gettext("%(name)s is attached.", { name: file.name }));
  } else if (problem) {
    refuse(row, problem);
  }
  uploadNext();
  if (code === "too_many") offerRoom(`${file.name}: ${problem}`);
}

async function post(row, file, signal) {
  // A dropped folder looks like a file until it is read.
  const opens = await file.slice(0, 1).arrayBuffer().catch(() => false);
  if (signal.aborted) return {};
  if (!opens) return { problem: gettext("It is a folder, or cannot be opened. Attach the files themselves.") };
  return postFile(picker, file, row.querySelector("progress"), signal, () => showStage(row, gettext("Reading…")));
}

// The files of a tab that was closed count towards the limit, and no other place shows them.
async function offerRoom(problem) {
  const others = (await fetchUnsent())?.filter(({ id }) => !attachedIds().includes(id));
  if (!others?.length) return;
  const names = strays.querySelector(".truncate");
  strays.querySelector("[data-problem]").textContent = problem;
  names.textContent = names.title = others.map(({ name }) => name).join(", ");
  strays.dataset.ids = others.map(({ id }) => id).join(" ");
  strays.hidden = false;
}

async function removeStrays({ currentTarget: button }) {
  const ids = strays.dataset.ids.split(" ").filter((id) => !attachedIds().includes(id));
  hideError();
  button.disabled = true;
  while (ids.length && (await discard(ids[0]))) ids.shift();
  button.disabled = false;
  if (ids.length) return showError(gettext("Some of the files could not be removed. Try again."));
  strays.hidden = true;
  announce(gettext("The files are removed."));
  box.focus();
}

async function restore(entries) {
  const problem = gettext("The page was left before it was ready. Attach it again.");
  for (const entry of entries) settle(addRow(entry.name), { problem, ...entry });
  changed();
  const files = entries.filter(({ id }) => id);
  const unsent = files.length && (await fetchUnsent());
  if (!unsent) return;
  const gone = files.filter((file) => !unsent.some(({ id }) => id === file.id));
  forgetAttached(gone.map(({ id }) => id));
  // Without a draft, they left with a send that the reload cut off from its reply.
  if (!gone.length || !box.value) return;
  const names = gone.map(({ name }) => name).join(", ");
  showError(gettext("No longer attached: %(names)s. A file is kept for a day, unless it is sent or removed.", { names }));
}

if (list) {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (isOver) => document.body.classList.toggle("is-drop-target", isOver);

  restore(draftFiles());
  on("composer:sent", () => (strays.hidden = true));
  strays.querySelector("button").addEventListener("click", removeStrays);
  // The second click of a double one would land on the entry that has moved into the place.
  list.addEventListener("click", ({ target, detail }) => detail < 2 && target.closest("button") && remove(target.closest("li")));
  dismissAll.addEventListener("click", () => rows("[data-problem]").forEach(remove));
  document.getElementById("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    add(picker.files);
    picker.value = "";
  });
  box.addEventListener("paste", (event) => {
    // Office programs put a picture of the selection beside its text, and the text is what is meant.
    const { files, types } = event.clipboardData;
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(files);
  });
  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    showTarget(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || showTarget(false));
  document.addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    showTarget(false);
    add(event.dataTransfer.files);
  });
}
