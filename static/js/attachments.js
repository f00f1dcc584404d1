// Files for the next message, from the picker, a paste or a drop.
import { emit } from "./events.js";
import { announce, showError } from "./notices.js";
import { csrfToken, postFile } from "./post-file.js";
import { gettext } from "./words.js";

const list = document.getElementById("attached");
const picker = document.getElementById("picker");

const rows = (selector) => [...(list?.querySelectorAll(selector) ?? [])];

export const attachedIds = () => rows("[data-id]").map((row) => row.dataset.id);
export const isUploading = () => rows("progress").length > 0;

export function forgetAttached(ids) {
  for (const row of rows("[data-id]")) if (ids.includes(row.dataset.id)) row.remove();
}

async function add(file) {
  const row = document.getElementById("attached-file").content.firstElementChild.cloneNode(true);
  const [name, progress, remove] = row.children;
  const upload = new AbortController();
  name.textContent = file.name;
  remove.ariaLabel += ` ${file.name}`;
  remove.addEventListener("click", () => {
    upload.abort();
    const request = { method: "DELETE", headers: { "X-CSRFToken": csrfToken() } };
    if (row.dataset.id) fetch(picker.dataset.url.replace("upload", row.dataset.id), request).catch(() => {});
    row.remove();
    document.getElementById("draft").focus();
    emit("attachments:changed");
  });
  list.append(row);
  const { reply, problem } = await postFile(picker, file, progress, upload.signal);
  if (reply) {
    row.dataset.id = reply.id;
    progress.remove();
    announce(gettext("%(name)s is attached.", { name: file.name }));
  } else {
    row.remove();
    if (problem) showError(`${file.name}: ${problem}`);
  }
  emit("attachments:changed");
}

if (list) {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (isOver) => document.body.classList.toggle("is-drop-target", isOver);

  document.getElementById("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    [...picker.files].forEach(add);
    picker.value = "";
  });
  document.getElementById("draft").addEventListener("paste", (event) => {
    // Office programs put a picture of the selection beside its text, and the text is what is meant.
    const { files, types } = event.clipboardData;
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    [...files].forEach(add);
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
    [...event.dataTransfer.files].forEach(add);
  });
}
