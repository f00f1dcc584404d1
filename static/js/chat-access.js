// Follows its reader's right to the chat. A chat that they have lost leaves the page at once.
import { afterRequest, emit, on } from "./events.js";
import { announce, hideError } from "./notices.js";
import { nameTab } from "./tab-title.js";
import { gettext } from "./words.js";

const closed = document.getElementById("closed");
const agentLost = document.getElementById("agent-lost");
const version = () => document.getElementById("version");
const isSaved = () => !("unsaved" in version().dataset);

// It is "gone" or "signed-out", once the chat is closed.
let why = null;

function showTitle(title) {
  document.getElementById("title").textContent = title;
  nameTab(title);
}

function close(reason) {
  if (why === reason) return;
  why = reason;
  emit("chat:closing");
  for (const open of document.querySelectorAll(".main :popover-open")) open.hidePopover();
  for (const id of ["turns", "check-in", "queue", "members"]) document.getElementById(id)?.replaceChildren();
  showTitle(gettext("Chat closed"));
  for (const part of closed.children) part.hidden = part.dataset.when !== reason;
  closed.querySelector("[data-when=signed-out] a").search = new URLSearchParams({ next: location.pathname });
  closed.hidden = false;
  closed.focus();
  hideError();
  emit("chat:closed");
  announce(closed.querySelector(":scope > :not([hidden]) h2").textContent);
}

on("session:ended", () => close("signed-out"));

on("status:shown", (status) => {
  if (why === "signed-out") return location.reload();
  // A status may have been read just before the chat came or went, so the chat itself is asked.
  const isGone = status.version === null && isSaved();
  if (isGone !== (why === "gone")) emit("conversation:changed");
  if (!why && status.title && status.version >= version().value) showTitle(status.title);
  if (agentLost) agentLost.hidden = status.agents.some(({ id }) => id === agentLost.dataset.agent);
});

// A reply that was under way must not draw the chat again.
on("htmx:before:swap", ({ ctx }, event) => {
  if (why && ctx.sourceElement.matches("#turns")) event.preventDefault();
});

afterRequest("#turns", (ctx, ok) => {
  if (why === "gone" && ok) location.reload();
  if (!why && ctx.response?.status === 404 && isSaved()) close("gone");
});

// A teammate's role has changed, and the page has a composer that it should not, or lacks one.
on("htmx:after:swap", ({ ctx }) => {
  if (!ctx.sourceElement.matches("#turns")) return;
  if ("takesPart" in version().dataset === Boolean(document.getElementById("composer"))) return;
  emit("chat:closing");
  location.reload();
});
