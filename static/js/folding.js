// Live work is unfolded, and folds once the agent has moved on from it: at the latest, as its run ends.
// It folds before the answer begins below it, so that the answer never moves.
// Steps are known by their places, since a live turn may be replaced.
import { on } from "./events.js";
import { sourceOf } from "./prose.js";
import { turnOf } from "./transcript.js";

const turns = document.getElementById("turns");
const scroller = document.getElementById("scroller");

// Those that are open only because they were at work.
const unfolded = new Set();
// Whether each is open, for those that the reader has folded, unfolded or reached into.
const chosen = new Map();

// It outlasts a restart, after which another run has a copy of the step.
function placeOf(step) {
  const { resumes, run } = step.closest(".turn").dataset;
  return `${resumes?.split(" ")[0] || run}:${step.dataset.position}`;
}

function stepAt(place) {
  const [run, position] = place.split(":");
  return turnOf(run)?.querySelector(`.step[data-position="${position}"]`);
}

function* stepsAround(element) {
  for (let step = element.closest?.(".step"); step; step = step.parentElement.closest(".step")) yield step;
}

// Whether the reader has scrolled up to it.
function isBeingRead(step) {
  if (document.getElementById("jump").hidden) return false;
  const [own, view] = [step, scroller].map((each) => each.getBoundingClientRect());
  return own.bottom > view.top && own.top < view.bottom;
}

function isPast(step) {
  if (step.matches("[data-at-work], :has([data-at-work])")) return false;
  const turn = step.closest(".turn");
  if (!turn.dataset.streamUrl || sourceOf(turn.querySelector(".answer > .prose")).trim()) return true;
  // A delegate's steps are in one list, and the agent's own in a list for each round.
  const later = step.parentElement.closest(".step") ? step.parentElement : step.closest(".steps");
  return Boolean(later.nextElementSibling);
}

export function foldPastWork() {
  for (const place of unfolded) {
    const step = stepAt(place);
    if (step && (!isPast(step) || isBeingRead(step))) continue;
    unfolded.delete(place);
    // What a stop cut off stays in view, with the delegates above it.
    if (step && !step.matches("[data-cut-off], :has([data-cut-off])")) step.open = false;
  }
}

export function followWork() {
  for (const step of turns.querySelectorAll("[data-stream-url] .step")) {
    if (chosen.has(placeOf(step))) {
      step.open = chosen.get(placeOf(step));
    } else if ("atWork" in step.dataset) {
      step.open = true;
      unfolded.add(placeOf(step));
    }
  }
  foldPastWork();
}

function choose(step, isOpen) {
  chosen.set(placeOf(step), isOpen);
  unfolded.delete(placeOf(step));
}

for (const name of ["pointerdown", "focusin", "click"]) {
  turns.addEventListener(name, ({ target }) => {
    const toggled = target.closest(".step > summary")?.parentElement;
    for (const step of stepsAround(target)) {
      if (step !== toggled) choose(step, step.open);
      else if (name === "click") choose(step, !step.open);
    }
  });
}

on("turns:changed", followWork);
followWork();
