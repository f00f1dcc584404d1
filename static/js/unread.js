// Counts unread chats in the tab's title, announces new ones, and says when this one has been seen.
import { keepOnly, notify } from "./browser-notifications.js";
import { on } from "./events.js";
import { csrfToken } from "./post-file.js";
import { sendOverSocket } from "./socket.js";
import { countInTab } from "./tab-title.js";

// Another tab may be showing the chat, and has this long to say so.
const GRACE_MS = 1000;
const RETRY_MS = 3000;

const { seenUrl, chat } = document.getElementById("sidebar-lists").dataset;

let unread = null;
let newsAfter = null;
// The ids of the notifications that are in their grace.
const fresh = new Set();
let reported = null;
let hasSocket = false;
let counted = new Set();

const isInView = (each) => each.chat === chat && !document.hidden;

async function reportSeen({ id }) {
  if (reported === id) return;
  reported = id;
  if (hasSocket) return sendOverSocket({ type: "seen" });
  const request = { method: "POST", headers: { "X-CSRFToken": csrfToken() }, keepalive: true };
  const response = await fetch(seenUrl, request).catch(() => null);
  if (response?.status < 500) return;
  reported = null;
  setTimeout(show, RETRY_MS);
}

function show() {
  if (!unread) return;
  unread.filter(isInView).forEach(reportSeen);
  const counts = (each) => !isInView(each) && (!fresh.has(each.id) || counted.has(each.chat));
  counted = new Set(unread.filter(counts).map((each) => each.chat));
  countInTab(counted.size);
}

function announceLater({ id }) {
  fresh.add(id);
  setTimeout(() => {
    fresh.delete(id);
    unread.filter((each) => each.id === id && !isInView(each)).forEach(notify);
    show();
  }, GRACE_MS);
}

on("status:shown", (status) => {
  if (!status.unread) return;
  // What was unread when the page opened is no news, even if a long list had left it out.
  newsAfter ??= Math.max(0, ...status.unread.map(({ at }) => at));
  const known = new Set(unread?.map(({ id }) => id));
  unread = status.unread;
  unread.filter(({ id, at }) => at > newsAfter && !known.has(id)).forEach(announceLater);
  keepOnly(new Set(unread.map(({ id }) => id)));
  show();
});

on("session:ended", () => {
  unread = [];
  keepOnly(new Set());
  show();
});

// A report may have been lost with the socket.
for (const change of ["socket:open", "socket:closed"]) {
  on(change, () => {
    hasSocket = change === "socket:open";
    reported = null;
  });
}

on("visibilitychange", show);
