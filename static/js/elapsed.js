// Counts on from the time that the server gave for each running step, and down to each retry.
import { gettext } from "./words.js";

const TICK_MS = 200;

const seen = new WeakMap();

function format(seconds) {
  if (seconds < 60) return gettext("%(seconds)s s", { seconds: seconds.toFixed(1) });
  const parts = { minutes: Math.floor(seconds / 60), seconds: Math.floor(seconds % 60) };
  return gettext("%(minutes)s min %(seconds)s s", parts);
}

function since(label, given) {
  if (seen.get(label)?.given !== given) seen.set(label, { given, at: performance.now() });
  return (performance.now() - seen.get(label).at) / 1000;
}

setInterval(() => {
  for (const label of document.querySelectorAll("[data-seconds]")) {
    const given = Number(label.dataset.seconds);
    label.textContent = format(given + since(label, given));
  }
  for (const label of document.querySelectorAll("[data-countdown]")) {
    const given = Number(label.dataset.countdown);
    label.textContent = Math.max(Math.ceil(given - since(label, given)), 0);
  }
}, TICK_MS);
