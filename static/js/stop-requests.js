// What every Stop button shares. A browser queues a request when its connections to a host are
// all taken, so a Stop that gets no reply is repeated over the socket.
import { afterRequest, emit, on } from "./events.js";
import { isUnanswered, keepStop } from "./kept-stops.js";
import { announce } from "./notices.js";
import { sendOverSocket } from "./socket.js";
import { gettext } from "./words.js";

const STUCK_AFTER_MS = 300;
const GIVE_UP_AFTER_MS = 8000;

const pending = new Map();

on("htmx:config:request", ({ ctx }) => {
  if (ctx.sourceElement.matches("[data-stop]")) ctx.request.timeout = GIVE_UP_AFTER_MS;
});

on("htmx:before:request", ({ ctx }) => {
  const { stop: type, stopId: id } = ctx.sourceElement.dataset;
  if (type === undefined) return;
  announce(gettext("Stopping…"));
  if (!type) return; // The console's wider Stops have no form on the socket.
  pending.set(ctx, { id, timer: setTimeout(sendOverSocket, STUCK_AFTER_MS, { type, id }) });
});

on("socket:stopped", ({ id }) => {
  for (const [ctx, request] of pending) {
    if (request.id !== id) continue;
    ctx.doneBySocket = true;
    ctx.request.abort(); // Sent later, an abort could end a newer run.
  }
});

afterRequest("[data-stop]", (ctx, ok) => {
  clearTimeout(pending.get(ctx)?.timer);
  pending.delete(ctx);
  // An agent's Stop is not kept: sent later, it could end a newer run.
  if (!ok && ctx.sourceElement.dataset.stop === "stop" && isUnanswered(ctx.response)) keepStop(ctx.request.action);
  if (!ok) return announce("");
  if (document.getElementById("announcer").textContent === gettext("Stopping…")) announce(gettext("Stopped."));
  emit("run:stopped");
  // The agent list's button is about to go, and would take the focus with it.
  const hadFocus = [ctx.sourceElement, document.body].includes(document.activeElement);
  if (hadFocus && ctx.sourceElement.matches(".abort")) document.getElementById("draft")?.focus();
});
