// Shows what a running call prints. Its step and the delegates that it is under are unfolded meanwhile,
// unless the reader has a hand in them.

const handled = new WeakSet();
const unfolded = new WeakSet();

function* stepsAround(element) {
  for (let step = element.closest?.(".step"); step; step = step.parentElement.closest(".step")) yield step;
}

function reveal(element) {
  for (const step of stepsAround(element)) {
    if (!handled.has(step)) unfolded.add(Object.assign(step, { open: true }));
  }
}

// A carriage return clears its line, which is how a progress bar moves.
export function appendOutput(output, text) {
  reveal(output);
  if (!output.firstChild) output.append("");
  const shown = output.firstChild;
  text.split("\r").forEach((piece, index) => {
    if (index) shown.deleteData(shown.data.lastIndexOf("\n") + 1, shown.length);
    shown.appendData(piece);
  });
}

// A call that went well makes way for the answer. Any other stays as it is.
export function followCalls(work) {
  work.querySelectorAll(".step[data-state=running] > .step-body > :is(.prose, .output:has(> :not(:empty)))").forEach(reveal);
  for (const step of work.querySelectorAll(".step[open][data-state=done]")) {
    if (!handled.has(step) && unfolded.delete(step)) step.open = false;
  }
}

for (const name of ["pointerdown", "click", "focusin"]) {
  document.addEventListener(name, ({ target }) => {
    for (const step of stepsAround(target)) handled.add(step);
  });
}
