// The chat's menu, and the dialogs that rename, share and delete it.
import "./dialogs.js";
import { afterRequest } from "./events.js";

const rename = document.getElementById("rename");
const menu = document.getElementById("chat-menu");

rename?.addEventListener("beforetoggle", ({ newState }) => {
  if (newState === "open") rename.elements.title.value = document.getElementById("title").textContent;
});

afterRequest("#rename", (ctx, ok) => ok && rename.togglePopover(false));
afterRequest("#share", (ctx, ok) => ok && ctx.sourceElement.reset());
afterRequest("#filing button", () => menu.togglePopover(false));
afterRequest("#archived button", () => document.getElementById("draft")?.focus());
