// "Finish with…": the composer's own Stop, and once the run has ended, Continue with the picked model.
import { liveRun, stop } from "./composer.js";
import { afterRequest, on } from "./events.js";
import { showError } from "./notices.js";
import { turnOf, urlForRun } from "./transcript.js";
import { gettext } from "./words.js";

const button = document.getElementById("hand-over");
const keepRunning = document.getElementById("keep-running");

let meant = null; // The run that was live when the list was opened.
let awaited = null; // A hand-over whose run has yet to end.

function goOnIfEnded() {
  const turn = awaited && turnOf(awaited.run);
  if (!turn || turn.dataset.streamUrl) return;
  const { picker, keepsRunning } = awaited;
  awaited = null;
  if (turn.dataset.state === "done") return showError(gettext("The answer was already complete. Regenerate asks the model that you picked."));
  keepRunning.checked = keepsRunning;
  htmx.ajax("POST", urlForRun(button.dataset.continueUrl, turn.dataset.run), { source: picker });
}

if (button) {
  button.addEventListener("click", () => (meant = liveRun()));
  on("composer:changed", () => (button.hidden = !liveRun()));
  button.hidden = !liveRun();

  on("model:picked", ({ opener, picker }) => {
    if (opener !== button) return;
    const keepsRunning = keepRunning.checked;
    if (liveRun() && [meant, turnOf(meant)?.dataset.run].includes(liveRun())) stop();
    awaited = { run: meant, picker, keepsRunning };
    // Not the message box, where one Enter too many would stop the new answer.
    document.getElementById("model-button").focus();
    goOnIfEnded();
  });
  on("turns:changed", goOnIfEnded);
  // Whoever presses Stop meanwhile wants nothing to go on.
  on("composer:stopping", () => (awaited = null));
  afterRequest("#send-or-stop", (ctx, ok) => ok || (awaited = null));
}
