// Sends a file in parts. The server says how much it has, so no part is lost or counted twice.
import { csrfToken } from "../post-file.js";
import { gettext } from "../words.js";

const RETRY_SECONDS = [1, 2, 4, 8, 15];

async function post(url, body, signal) {
  for (const seconds of [...RETRY_SECONDS, null]) {
    const headers = { "X-CSRFToken": csrfToken() };
    const response = await fetch(url, { method: "POST", headers, body, signal }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    signal.throwIfAborted();
    if (reply && response.ok) return reply;
    if (reply?.message && reply.error !== "database_unavailable") throw new Error(reply.message);
    if (seconds) await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
  throw new Error(gettext("The server could not be reached."));
}

export async function sendInParts(url, fields, blob, signal, onProgress) {
  let job = await post(url, new URLSearchParams({ ...fields, size: blob.size }), signal);
  while (job.next) {
    onProgress(job.received / blob.size);
    job = await post(job.next, blob.slice(job.received, job.received + job.partBytes), signal);
  }
}
