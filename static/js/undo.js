// Says beside Undo or Redo why it was refused, and tells a screen reader when it was done.
import { afterRequest, on } from "./events.js";
import { announce, explain } from "./notices.js";
import { stay } from "./scrolling.js";
import { gettext } from "./words.js";

function hideRefusals() {
  for (const refusal of document.querySelectorAll(".changed .refusal")) refusal.hidden = true;
}

// What stood in the way may have gone.
on("turns:changed", hideRefusals);

afterRequest(".changed [hx-post]", (ctx, ok) => {
  hideRefusals();
  if (ok) return announce(ctx.request.action.endsWith("/undo") ? gettext("The changes are undone.") : gettext("The changes are back."));
  const refusal = ctx.sourceElement.closest(".changed").querySelector(".refusal");
  Object.assign(refusal, { textContent: explain(ctx), hidden: false });
  stay();
  refusal.scrollIntoView({ block: "nearest" });
  announce(refusal.textContent);
});
