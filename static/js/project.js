// A project's page: the dialogs that rename it, share it and edit its instructions.
import "./dialogs.js";
import { afterRequest, on } from "./events.js";
import { nameTab } from "./tab-title.js";
import "./upload.js";

const name = document.getElementById("project-name");
const rename = document.getElementById("project-rename");
const instruct = document.getElementById("instruct");
const { instructions, instead_of: insteadOf } = instruct.elements;

// Words that were typed and not saved are still there when the dialog is opened again.
let hasDraft = false;

function whenOpened(dialog, prepare) {
  dialog.addEventListener("beforetoggle", ({ newState }) => newState === "open" && prepare());
}

whenOpened(rename, () => (rename.elements.name.value = name.textContent));
whenOpened(instruct, () => {
  if (hasDraft) return;
  instructions.value = insteadOf.value = document.querySelector("[data-instructions]").textContent;
  insteadOf.disabled = false;
});

instructions.addEventListener("input", () => (hasDraft = true));
instruct.querySelector("[popovertargetaction=hide]").addEventListener("click", () => (hasDraft = false));

afterRequest("#instruct", (ctx, ok) => {
  // They have now been told of the other's change, so their next Save replaces it.
  if (ctx.response?.status === 409) insteadOf.disabled = true;
  if (!ok) return;
  hasDraft = false;
  instruct.togglePopover(false);
});
afterRequest("#project-rename", (ctx, ok) => ok && rename.togglePopover(false));
afterRequest("#project-share", (ctx, ok) => ok && ctx.sourceElement.reset());

on("htmx:finally:swap", ({ ctx }) => ctx.sourceElement === name && nameTab(name.textContent));
