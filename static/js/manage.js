// The chat's menu, and the dialogs that rename, share and delete it.
import { afterRequest } from "./events.js";

const rename = document.getElementById("rename");
const menu = document.getElementById("chat-menu");

// The menu closes first, or it would stay open under the dialog, and keep the focus to come back to.
menu?.addEventListener("click", (event) => {
  const dialog = event.target.closest("[popovertarget]")?.popoverTargetElement;
  if (!dialog || menu.contains(dialog)) return;
  event.preventDefault();
  menu.hidePopover();
  document.querySelector("[popovertarget=chat-menu]").focus();
  dialog.showPopover();
});

rename?.addEventListener("beforetoggle", ({ newState }) => {
  if (newState === "open") rename.elements.title.value = document.getElementById("title").textContent;
});

for (const dialog of document.querySelectorAll(".dialog")) {
  dialog.addEventListener("toggle", ({ newState }) => {
    if (newState !== "open") return;
    dialog.elements[0].focus();
    if (dialog === rename) rename.elements.title.select();
  });
  // A popover lets Tab out to the page, which is dimmed behind it.
  dialog.addEventListener("keydown", (event) => {
    const stops = [...dialog.elements].filter((each) => each.checkVisibility());
    if (event.shiftKey) stops.reverse();
    if (event.key !== "Tab" || event.target !== stops.at(-1)) return;
    event.preventDefault();
    stops[0].focus();
  });
}

afterRequest("#rename", (ctx, ok) => ok && rename.togglePopover(false));
afterRequest("#share", (ctx, ok) => ok && ctx.sourceElement.reset());
afterRequest("#filing button", () => menu.togglePopover(false));
afterRequest("#archived button", () => document.getElementById("draft")?.focus());
