// Keeps each busy agent's row in view, and keeps the rows still for somebody who may be aiming at a Stop.
// The list is docked at the bottom, so a row that is added at its top moves no other.
import { emit, on } from "./events.js";
import { gettext } from "./words.js";

const sidebar = document.getElementById("sidebar");
const listsIn = (root) => ["agents-busy", "agents-kept"].map((id) => root.querySelector(`#${id}`));
const idsIn = (root) => listsIn(root).map((list) => [...list.children].map(({ id }) => id).join()).join(";");

let isRearranged = false; // The rows are not where the server would put them.

// A finger is not seen before it lands, so an open drawer counts too.
const isAiming = () => sidebar.matches(":hover, :popover-open");
const isAnyAtWork = () => Boolean(sidebar.querySelector(".agent.is-at-work"));

function withoutWork(row, status) {
  const copy = row.cloneNode(true);
  copy.classList.remove("is-at-work");
  copy.dataset.computeStatus = "idle";
  copy.querySelector(".abort")?.remove();
  copy.querySelector(".dot").classList.remove("is-busy");
  if (status) copy.querySelector("[data-status]").textContent = status;
  return copy;
}

function keepPlaces(fragment) {
  const [busy, kept] = listsIn(fragment);
  const intended = idsIn(fragment);
  const fresh = new Map([...busy.children, ...kept.children].map((row) => [row.id, row]));
  const take = (row) => {
    const found = fresh.get(row.id) ?? withoutWork(row, row.id && gettext("Idle"));
    fresh.delete(row.id);
    return found;
  };
  const [above, below] = listsIn(sidebar).map((list) => [...list.children].map(take));
  busy.replaceChildren(...fresh.values(), ...above);
  kept.replaceChildren(...below);
  isRearranged = idsIn(fragment) !== intended;
}

// A plain link stays behind, so that the rows around it keep their places.
function liftHidden() {
  const [busy, kept] = listsIn(sidebar);
  for (const row of kept?.querySelectorAll(".is-at-work") ?? []) {
    const [port, box] = [kept, row].map((each) => each.getBoundingClientRect());
    if (box.top > port.top - 2 && box.bottom < port.bottom + 2) continue;
    const standIn = withoutWork(row);
    standIn.removeAttribute("id");
    row.after(standIn);
    if (busy.moveBefore) busy.moveBefore(row, busy.firstChild);
    else busy.prepend(row);
    isRearranged = true;
  }
}

function tidyUp() {
  if (!isRearranged || isAiming()) return;
  isRearranged = false;
  emit("status:wanted");
}

on("htmx:before:swap", ({ tasks }) => {
  if (!isAiming() || !isAnyAtWork()) return;
  for (const { fragment } of tasks) if (fragment.querySelector("#agents-kept")) keepPlaces(fragment);
});

on("htmx:finally:swap", ({ ctx }) => {
  if (ctx.sourceElement.id !== "sidebar-lists") return;
  liftHidden();
  if (!isAnyAtWork()) tidyUp();
});

sidebar.addEventListener("pointerleave", () => setTimeout(tidyUp));
sidebar.addEventListener("toggle", ({ newState }) => (newState === "open" ? liftHidden() : tidyUp()));
sidebar.addEventListener("scroll", liftHidden, { capture: true, passive: true });
addEventListener("resize", liftHidden);
liftHidden();
