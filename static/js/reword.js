// The dialog that edits a question, or a queued message.
import { addToDraft, box } from "./draft.js";
import { afterRequest, on } from "./events.js";
import { gettext } from "./words.js";

const dialog = document.getElementById("reword");

let url = null;
let original = "";

// A question that keeps a file needs no words.
const requireWords = () => (dialog.elements.text.required = !dialog.querySelector(".file"));

function showFiles(files) {
  const rows = [...files].map(({ dataset: { file, name } }) => {
    const row = dialog.querySelector("template").content.firstElementChild.cloneNode(true);
    row.querySelector("input").value = file;
    row.querySelector("span").textContent = name;
    row.querySelector("button").ariaLabel = gettext("Remove %(name)s", { name });
    row.querySelector("button").addEventListener("click", () => {
      row.remove();
      requireWords();
      dialog.elements.text.focus();
    });
    return row;
  });
  dialog.querySelector(".files").replaceChildren(...rows);
  requireWords();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-edit]");
  if (!button) return;
  // Opened again for the same message, it still has what was typed.
  if (url !== button.dataset.edit) {
    dialog.elements.text.value = button.closest(".asked, li").querySelector("[data-wording]").textContent;
    original = dialog.elements.text.value;
  }
  showFiles(button.closest(".asked")?.querySelectorAll("[data-file]") ?? []);
  url = button.dataset.edit;
  for (const part of dialog.querySelectorAll("[data-for]")) {
    part.hidden = part.dataset.for !== button.dataset.editAs;
  }
  dialog.showPopover({ source: button });
});

on("htmx:config:request", ({ ctx }) => {
  if (ctx.sourceElement === dialog) ctx.request.action = url;
});

afterRequest("#reword", (ctx, ok) => {
  if (!ok) return;
  url = null;
  dialog.togglePopover(false);
  box.focus();
});

// A new wording that can no longer be sent is kept with the draft.
on("chat:closing", () => {
  const wording = dialog?.elements.text.value;
  if (url && wording !== original) addToDraft(wording);
  url = null;
});
