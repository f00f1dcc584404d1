// What Enter means in the message box, by the person's setting and by their keyboard.
import { box } from "./draft.js";
import { emit } from "./events.js";

// A small touch screen, held either way. A larger one often has a keyboard, with its Shift+Enter.
const phone = matchMedia("(hover: none) and (pointer: coarse) and ((width < 50rem) or (height < 30rem))");

export const enterAddsLine = () => phone.matches;
export const enterQueues = () => box.dataset.enterWhileLive === "queue";
export const enterAddsNote = () => box.dataset.enterWhileLive === "note";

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
