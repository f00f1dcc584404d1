// Tells a deliberate press from an accident, since one button and one key both send and stop.

const DOUBLE_TAP_MS = 400;
const DOUBLE_PRESS_MS = 250;

// Safari ends a composition before the key that ended it arrives, with only keyCode to show it.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// Calls back for a click, unless it is the second of a pair or the button changed under it.
export function onDeliberateClick(button, listener) {
  let press = null;
  let lastClick = -Infinity;

  button.addEventListener("pointerdown", ({ pointerType }) => {
    press = { mode: button.dataset.mode, isTouch: pointerType === "touch" };
  });
  button.addEventListener("keydown", (event) => {
    if (event.repeat && event.key !== "Tab") event.preventDefault();
    else press = { mode: button.dataset.mode };
  });
  button.addEventListener("click", (event) => {
    const isSecond = event.detail > 1 || (press?.isTouch && event.timeStamp - lastClick < DOUBLE_TAP_MS);
    const hasChanged = press && press.mode !== button.dataset.mode;
    press = null;
    lastClick = event.timeStamp;
    if (!isSecond && !hasChanged) listener(event);
  });
}

// Calls back for Enter, unless it adds a line, is held, ends a composition, or is the second of a quick pair.
export function onDeliberateEnter(box, listener, addsLine) {
  let lastEnter = -Infinity;

  box.addEventListener("input", () => (lastEnter = -Infinity));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event) || addsLine(event)) return;
    event.preventDefault();
    if (event.repeat || event.timeStamp - lastEnter < DOUBLE_PRESS_MS) return;
    lastEnter = event.timeStamp;
    listener(event);
  });
}
