// Keeps the sidebar current. The first message holds the whole of it, and later ones may hold only rows.
import { afterRequest, emit, on } from "./events.js";
import { statusUrl } from "./socket.js";
import { gettext } from "./words.js";

// If the socket has said nothing by this long after a Stop's receipt, it may be down.
const AFTER_RECEIPT_MS = 200;

const lists = document.getElementById("sidebar-lists");
const offline = document.getElementById("offline");

let readAt = 0;

function show(status) {
  if (status.readAt < readAt) return;
  readAt = status.readAt;
  // Morphed rather than replaced, so that a button survives until its click is complete.
  if (status.html) htmx.swap({ text: status.html, target: lists, swap: "innerMorph", sourceElement: lists });
  emit("status:shown", status);
}

// For when the socket is down, or may be: the same message over HTTP.
async function fetchStatus() {
  const response = await fetch(statusUrl).catch(() => null);
  if (response?.status === 401) showSignedOut();
  if (response?.ok) show(await response.json());
  return response?.status;
}

// The rest of the page stays, since it may hold a form that is half filled in.
function showSignedOut() {
  offline.textContent = gettext("Signed out. Reload to sign in.");
  offline.hidden = false;
  lists.replaceChildren();
  emit("session:ended");
}

// A page that was kept for the Back button shows nothing until it knows that its session lasts.
addEventListener("pagehide", ({ persisted }) => document.body.classList.toggle("is-put-away", persisted));
addEventListener("pageshow", async ({ persisted }) => {
  if (persisted && (await fetchStatus()) === 401) location.reload();
  else document.body.classList.remove("is-put-away");
});

on("socket:status", show);
on("status:wanted", fetchStatus);

on("socket:open", () => {
  readAt = 0; // The server's clock may have been set back.
  offline.hidden = true;
});

on("socket:closed", () => {
  offline.textContent = offline.hidden ? gettext("Reconnecting…") : offline.textContent;
  offline.hidden = false;
  fetchStatus();
});

on("htmx:before:request", ({ ctx }) => (ctx.statusReadAt = readAt));
afterRequest("[data-stop]", (ctx, ok) => {
  if (ok) setTimeout(() => readAt === ctx.statusReadAt && fetchStatus(), AFTER_RECEIPT_MS);
});
