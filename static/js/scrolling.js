// Follows the end of the transcript, unless the reader has scrolled up.
import { on } from "./events.js";

const NEAR_END_PX = 24;

const scroller = document.getElementById("scroller");
const jump = document.getElementById("jump");

let isFollowing = true;
let lastTop = 0;
// Finds the element that is kept in view while the page takes shape around it.
let held = null;

const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function showHeld() {
  isFollowing = false;
  const top = held()?.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  if (top) scroller.scrollTop += top - scroller.clientHeight / 3;
  lastTop = scroller.scrollTop;
  jump.hidden = distanceToEnd() < NEAR_END_PX;
}

// The hold lasts until the reader does anything.
export function hold(find) {
  held = find;
  showHeld();
  for (const name of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(name, () => (held = null), { once: true, passive: true, capture: true });
  }
}

// Keeps what is in view there, although something is about to grow.
export function stay() {
  isFollowing = false;
}

function follow() {
  held = null;
  isFollowing = true;
  jump.hidden = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

scroller.addEventListener("scroll", () => {
  // Shrinking content moves the position up too, but leaves it at the very end.
  if (scroller.scrollTop < lastTop) isFollowing = distanceToEnd() < 2;
  else if (distanceToEnd() < NEAR_END_PX) isFollowing = true;
  lastTop = scroller.scrollTop;
  if (!held) jump.hidden = isFollowing;
});

const resizes = new ResizeObserver(() => {
  if (held) showHeld();
  else if (isFollowing || distanceToEnd() < 2) follow();
  else jump.hidden = false;
});
resizes.observe(document.getElementById("turns"));
resizes.observe(scroller);

// What the reader unfolds must not be scrolled away from under them.
scroller.addEventListener("click", ({ target }) => {
  if (target.closest(".step:not([open]) > summary, .reasoning:not([open]) > summary")) stay();
});

jump.addEventListener("click", follow);
on("composer:sent", follow);
