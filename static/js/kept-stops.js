// A Stop that no server answered is kept, past a reload or a closed tab, and sent until one does.
// It names its run, so however late it arrives it can end no later answer.
import { emit } from "./events.js";
import { announce, hideNotice, showError } from "./notices.js";
import { gettext } from "./words.js";

const RETRY_MS = 400;
const GIVE_UP_AFTER_MS = 8000;

const PREFIX = `stop:${document.body.dataset.user}:`;
const KEPT = gettext("Your Stop is kept, and will be sent as soon as the server is back.");

// Those that this page knows of, in case storage is full or forbidden.
const kept = new Set();
let delivering = null;
let retry;

// A proxy answers for a server that is down, and not in the server's JSON.
export const isUnanswered = (response) =>
  !response || (response.status >= 502 && !response.headers.get("Content-Type")?.includes("json"));

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The Stop then lasts as long as this page.
  }
}

export function hasKeptStops() {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(PREFIX)) kept.add(key.slice(PREFIX.length));
  });
  return kept.size > 0;
}

export function keepStop(url) {
  kept.add(url);
  withStorage((storage) => storage.setItem(PREFIX + url, ""));
  showError(KEPT);
  retryLater();
}

function retryLater() {
  clearTimeout(retry);
  retry = setTimeout(deliverKeptStops, RETRY_MS);
}

async function deliver(url) {
  const headers = JSON.parse(document.body.getAttribute("hx-headers:inherited"));
  const signal = AbortSignal.timeout(GIVE_UP_AFTER_MS);
  const response = await fetch(url, { method: "POST", headers, signal }).catch(() => null);
  // A server that has only just started may not have its database yet.
  if (!response || response.status >= 502) return;
  kept.delete(url);
  // After a sign-in, the next page can send what this one no longer may.
  if (![401, 403].includes(response.status)) withStorage((storage) => storage.removeItem(PREFIX + url));
  if (response.ok || response.status === 404) hideNotice(KEPT);
  else showError(`${gettext("Could not stop.")} ${gettext("This page has expired. Reload it.")}`);
  if (!response.ok) return;
  announce(gettext("Stopped."));
  emit("run:stopped");
}

// Resolves to whether a server has had them all.
export function deliverKeptStops() {
  delivering ??= Promise.all([...kept].map(deliver)).then(() => {
    delivering = null;
    if (kept.size) retryLater();
    return !kept.size;
  });
  return delivering;
}
