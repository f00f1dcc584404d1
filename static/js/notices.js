// Tells people about failed requests, and screen readers about progress.
import { afterRequest, on } from "./events.js";
import { gettext } from "./words.js";

const notice = document.getElementById("notice");
const announcer = document.getElementById("announcer");

export function showError(message) {
  notice.togglePopover(false); // Shown anew, it lies above an open drawer or dialog.
  notice.togglePopover(true);
  notice.querySelector("p").textContent = message;
}

export function hideError() {
  notice.togglePopover(false);
}

// Leaves any other notice as it is.
export function hideNotice(message) {
  if (notice.querySelector("p").textContent === message) hideError();
}

export function announce(message) {
  announcer.textContent = message;
}

export function explain({ response, text }) {
  if (text === undefined) return gettext("The server could not be reached.");
  try {
    return JSON.parse(text).message;
  } catch {
    return response.status === 403
      ? gettext("This page has expired. Reload it.")
      : gettext("The server failed with HTTP %(status)s.", { status: response.status });
  }
}

on("htmx:before:request", ({ ctx }) => {
  if (!ctx.sourceElement.matches("[data-background]")) hideError();
});

afterRequest(":not([data-background], [data-explains-itself])", (ctx, ok) => {
  const lead = ctx.sourceElement.matches("[data-stop]") ? gettext("Could not stop.") + " " : "";
  const wasReplaced = ctx.request.signal.reason?.name === "AbortError";
  if (!ok && !wasReplaced) showError(lead + explain(ctx));
});

on("press:missed", ({ isStop }) => {
  if (isStop) showError(gettext("The page moved just as you pressed, so that press stopped nothing. Check, and press Stop again."));
  else showError(gettext("The page moved just as you pressed, so nothing was done. Check, and press again."));
});
