// While the pointer is among the Stop buttons of runs or programs, those that have ended keep their places.
import { on } from "./events.js";
import { gettext } from "./words.js";

function asEnded(item) {
  const copy = item.cloneNode(true);
  copy.classList.add("has-ended");
  copy.querySelector("[data-phase]")?.replaceChildren(gettext("Ended"));
  (copy.querySelector("button") ?? copy).disabled = true;
  return copy;
}

function keepPlaces(list, fresh) {
  // What is new goes last, so that it too moves nothing.
  const kept = [...list.children].map((item) => fresh.querySelector(`#${CSS.escape(item.id)}`) ?? asEnded(item));
  fresh.prepend(...kept);
}

on("htmx:before:swap", ({ ctx, tasks }) => {
  const isAiming = matchMedia("(hover: hover)").matches && document.querySelector("#live-runs:hover, #loops:hover, #targets:hover");
  if (ctx.sourceElement.id !== "console" || !isAiming) return;
  for (const list of document.querySelectorAll("[data-keeps-places]")) {
    const fresh = tasks[0]?.fragment.querySelector(`#${list.id}`);
    if (fresh) keepPlaces(list, fresh);
  }
});
