// Tells the server this browser's time zone, in which models are given the date, unless the person has chosen one.
import { csrfToken } from "./post-file.js";

const { timeZone: known, meUrl } = document.getElementById("draft")?.dataset ?? {};
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

if (known && timeZone && timeZone !== known) {
  const headers = { "X-CSRFToken": csrfToken() };
  // If it fails, the zone that is known stays, and the next page tries again.
  fetch(meUrl, { method: "PATCH", headers, body: JSON.stringify({ timeZone }) }).catch(() => {});
}
