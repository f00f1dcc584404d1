// The chat in an editor's frame. Before each new answer, the editor says what the agent now is.
import { on } from "./events.js";

const BEGINS_ANSWER = /\/(send|retry|continue|wrap-up|revise)$/;

// Only this address may be framed, so the chat must not take its usual one.
document.getElementById("turns").dataset.url = location.pathname;
// The editor keeps the focus, and its place, when it opens with a trial under way.
document.getElementById("draft").autofocus = false;

on("htmx:config:request", ({ ctx }) => {
  if (!frameElement || !BEGINS_ANSWER.test(ctx.request.action)) return;
  ctx.fetch = async (...request) => {
    const detail = {};
    frameElement.dispatchEvent(new CustomEvent("trial:asking", { detail }));
    const reply = await detail.updated;
    if (!reply) throw new TypeError("The editor could not reach the server.");
    return reply.ok ? fetch(...request) : reply;
  };
});

on("trial:updated", async () => {
  const response = await fetch(location.href).catch(() => undefined);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [shown, fresh] = [document, page].map((each) => each.querySelector(".welcome"));
  if (shown && fresh) htmx.swap({ text: fresh.innerHTML, target: shown, swap: "innerMorph", sourceElement: shown });
  document.getElementById("draft").placeholder = page.getElementById("draft").placeholder;
});
