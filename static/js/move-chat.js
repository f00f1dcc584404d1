// The dialog that moves a chat to a project. Its choices are fetched each time that it opens.
import { afterRequest, emit } from "./events.js";

const dialog = document.getElementById("move");
const choice = () => dialog.elements.project;

dialog?.addEventListener("beforetoggle", ({ newState }) => {
  if (newState !== "open") return;
  // Without its choices, the form would say "No project".
  dialog.querySelector(".primary").disabled = true;
  emit("move:opened");
});

afterRequest("#move-choices", (ctx, ok) => {
  if (!ok || !choice()) return;
  dialog.querySelector(".primary").disabled = false;
  choice().focus();
});
afterRequest("#move", (ctx, ok) => ok && dialog.togglePopover(false));
