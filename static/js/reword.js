// The dialog that edits a question, or a queued message.
import { afterRequest, on } from "./events.js";

const dialog = document.getElementById("reword");

let url = null;

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-edit]");
  if (!button) return;
  // Opened again for the same message, it still has what was typed.
  if (url !== button.dataset.edit) {
    dialog.elements.text.value = button.closest(".asked, li").querySelector("[data-wording]").textContent;
  }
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
  document.getElementById("draft").focus();
});
