// Keeps a keyboard user's place when a swap takes away what had the focus.

let last = null;

const turns = () => [...document.querySelectorAll(".turn")];

document.addEventListener("focusin", ({ target }) => {
  // Not after a tap, when focus in the message box would bring up the on-screen keyboard.
  const isByKeyboard = target.matches(":focus-visible");
  // By position, since another version of a turn has another id.
  const position = turns().indexOf(target.closest(".turn"));
  last = isByKeyboard ? { element: target, position, dialog: target.closest(".dialog") } : null;
});
document.addEventListener("pointerdown", () => (last = null));

// The same control in the new HTML, then its neighbours, then what held it.
function* heirsOf({ element, position, dialog }) {
  const turn = turns()[position];
  const { focusKey, focusGroup } = element.dataset;
  yield document.getElementById(element.id);
  if (element.matches("summary")) yield document.getElementById(element.parentElement?.id)?.firstElementChild;
  if (focusKey) yield (turn ?? document).querySelector(`[data-focus-key="${focusKey}"]`);
  if (focusGroup) yield* (turn ?? document).querySelectorAll(`[data-focus-group="${focusGroup}"]`);
  yield* dialog?.elements ?? [];
  // Before the message box, where one Enter too many would stop the answer.
  yield turn;
  yield document.getElementById("draft");
  yield document.getElementById("main");
}

new MutationObserver(() => {
  if (!last || last.element.isConnected) return;
  const lost = last;
  last = null;
  for (const heir of heirsOf(lost)) {
    if (document.activeElement !== document.body) return;
    if (heir?.matches(".turn, main")) heir.tabIndex = -1;
    heir?.focus({ preventScroll: true });
  }
}).observe(document.body, { childList: true, subtree: true });
