// From page to page, the sidebar keeps its folded projects and how far its chats were scrolled.
import { on } from "./events.js";

const SCROLLED = "sidebar-scrolled";
const sidebar = document.getElementById("sidebar");
const keyOf = (fold) => `folded:${fold.dataset.fold}`;

function restoreFolds() {
  for (const fold of sidebar.querySelectorAll("[data-fold]")) fold.open = !localStorage.getItem(keyOf(fold));
}

function saveFold({ target: fold }) {
  if (!fold.dataset.fold) return;
  if (fold.open) localStorage.removeItem(keyOf(fold));
  else localStorage.setItem(keyOf(fold), "yes");
}

function saveScroll({ target }) {
  if (target.id === "chat-list") sessionStorage.setItem(SCROLLED, target.scrollTop);
}

restoreFolds();
document.getElementById("chat-list").scrollTop = sessionStorage.getItem(SCROLLED);

sidebar.addEventListener("toggle", saveFold, { capture: true });
sidebar.addEventListener("scroll", saveScroll, { capture: true, passive: true });
addEventListener("storage", restoreFolds);
// A morph leaves `open` alone, so a project that it has just added would be folded.
on("htmx:after:swap", ({ ctx }) => ctx.sourceElement.id === "sidebar-lists" && restoreFolds());
