// A code block's preview, and the button that switches between it and the source.
import { showPreview } from "../preview.js";
import { gettext } from "../words.js";

const NEAR = "100%";

export function previewed(kind, source) {
  const pane = Object.assign(document.createElement("div"), { hidden: kind === "html" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "switch-view" });
  const label = () => (button.textContent = pane.hidden ? gettext("Preview") : gettext("Source"));
  let shown = null;
  const show = () => (shown ??= showPreview(pane, kind, source));
  button.addEventListener("click", ({ detail: clicks }) => {
    if (clicks > 1) return;
    pane.hidden = !pane.hidden;
    label();
    if (!pane.hidden) show();
  });
  label();
  if (!pane.hidden) whenNear([button, pane], show);
  return { button, pane };
}

// A long chat makes frames only for what is being read.
function whenNear(elements, act) {
  const check = (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    act();
  };
  const observer = new IntersectionObserver(check, { rootMargin: NEAR, scrollMargin: NEAR });
  for (const element of elements) observer.observe(element);
}
