// Shows what a running call prints. Its step is unfolded meanwhile, unless the reader has a hand in it.

const handled = new WeakSet();
const unfolded = new WeakSet();

// A carriage return clears its line, which is how a progress bar moves.
export function appendOutput(output, text) {
  const step = output.closest(".step");
  if (!handled.has(step)) unfolded.add(Object.assign(step, { open: true }));
  if (!output.firstChild) output.append("");
  const shown = output.firstChild;
  text.split("\r").forEach((piece, index) => {
    if (index) shown.deleteData(shown.data.lastIndexOf("\n") + 1, shown.length);
    shown.appendData(piece);
  });
}

// A call that went well makes way for the answer. Any other stays as it is.
export function foldFinishedCalls(work) {
  for (const step of work.querySelectorAll(".step[open]:has(> .step-body > .output)")) {
    if (handled.has(step)) continue;
    if (step.dataset.state === "running") unfolded.add(step);
    else if (step.dataset.state === "done" && unfolded.delete(step)) step.open = false;
  }
}

for (const name of ["pointerdown", "click", "focusin"]) {
  document.addEventListener(name, ({ target }) => handled.add(target.closest?.(".step") ?? document));
}
