// What Enter means in the message box, by the person's setting and by their keyboard.
import { box } from "./draft.js";
import { emit } from "./events.js";

const phone = matchMedia("(hover: none) and (pointer: coarse)");

export const enterAddsLine = () => phone.matches;
export const enterQueues = () => box.dataset.enterWhileLive === "queue";

function labelKey() {
  box.enterKeyHint = enterAddsLine() ? "enter" : "send";
}

// The setting may have been changed in another tab. If this fails, the one that is known stays.
async function refresh() {
  const reply = await fetch(box.dataset.meUrl).then((response) => response.json()).catch(() => ({}));
  if (!reply.enterWhileLive) return;
  box.dataset.enterWhileLive = reply.enterWhileLive;
  emit("enter:changed");
}

if (box) {
  labelKey();
  phone.addEventListener("change", labelKey);
  addEventListener("blur", () => addEventListener("focus", refresh, { once: true }));
  addEventListener("pageshow", ({ persisted }) => persisted && refresh());
}
