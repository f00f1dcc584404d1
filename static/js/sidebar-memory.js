// From page to page, the sidebar keeps its folded projects and how far its chats were scrolled.
import { on } from "./events.js";

const SCROLLED = "sidebar-scrolled";
// More than these, unfolded, would push today's chats off the screen.
const FEW_PROJECTS = 2;
const sidebar = document.getElementById("sidebar");
const keyOf = (fold) => `folded:${fold.dataset.fold}`;

function restoreFolds() {
  const folds = sidebar.querySelectorAll("[data-fold]");
  for (const fold of folds) {
    const chosen = localStorage.getItem(keyOf(fold));
    const isCurrent = Boolean(fold.parentElement.querySelector("[aria-current]"));
    fold.open = chosen ? chosen === "no" : isCurrent || folds.length <= FEW_PROJECTS;
  }
}

// The click comes before the fold has changed.
function saveFold({ target }) {
  const fold = target.closest("[data-fold] > summary")?.parentElement;
  if (fold) localStorage.setItem(keyOf(fold), fold.open ? "yes" : "no");
}

function saveScroll({ target }) {
  if (target.id === "chat-list") sessionStorage.setItem(SCROLLED, target.scrollTop);
}

restoreFolds();
document.getElementById("chat-list").scrollTop = sessionStorage.getItem(SCROLLED);

sidebar.addEventListener("click", saveFold);
sidebar.addEventListener("scroll", saveScroll, { capture: true, passive: true });
addEventListener("storage", restoreFolds);
// A morph leaves `open` alone, so a project that it has just added would be folded.
on("htmx:after:swap", ({ ctx }) => ctx.sourceElement.id === "sidebar-lists" && restoreFolds());
