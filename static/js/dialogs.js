// Dialogs take the focus and keep it, and the top bar's menu makes way for them.

const menu = document.querySelector(".menu.is-top");

// The second half of a double click lands beside the dialog, which the browser takes for a dismissal.
export function outlastDoubleClick(dialog) {
  addEventListener("mouseup", ({ detail }) => detail > 1 && setTimeout(() => dialog.togglePopover(true)), { once: true });
}

// The menu closes first, or it would stay open under the dialog, and keep the focus to come back to.
menu?.addEventListener("click", (event) => {
  const dialog = event.target.closest("[popovertarget]")?.popoverTargetElement;
  if (!dialog || menu.contains(dialog)) return;
  event.preventDefault();
  menu.hidePopover();
  document.querySelector(`[popovertarget=${menu.id}]`).focus();
  dialog.showPopover();
  outlastDoubleClick(dialog);
});

const stopsIn = (dialog) =>
  [...dialog.querySelectorAll("a[href], :is(button, input, select, textarea):enabled")].filter((each) => each.checkVisibility());

for (const dialog of document.querySelectorAll(".dialog")) {
  dialog.addEventListener("toggle", ({ newState }) => {
    if (newState !== "open") return;
    stopsIn(dialog)[0]?.focus();
    if (dialog.matches("#rename, #project-rename")) dialog.elements[0].select();
  });
  // A popover lets Tab out to the page, which is dimmed behind it.
  dialog.addEventListener("keydown", (event) => {
    const stops = stopsIn(dialog);
    if (event.shiftKey) stops.reverse();
    if (event.key !== "Tab" || event.target !== stops.at(-1)) return;
    event.preventDefault();
    stops[0].focus();
  });
}
