// The dialog that redirects a nested agent. It is outside the turn, so no update loses what is typed.
import { outlastDoubleClick } from "./dialogs.js";
import { addToDraft } from "./draft.js";
import { afterRequest, on } from "./events.js";
import { isComposing } from "./intent.js";
import { announce } from "./notices.js";
import { gettext } from "./words.js";

const dialog = document.getElementById("redirect");
const { text, model } = dialog?.elements ?? {};

// The id and data of the button that opened it.
let target = null;

// Another model needs no words.
const requireWords = () => (text.required = !model.value);

function showModels() {
  if ("fixesModel" in target) model.value = "";
  model.parentElement.hidden = "fixesModel" in target || model.length < 2;
  requireWords();
}

// If this fails, those that are known stay.
async function fetchModels() {
  const { models } = await fetch(dialog.dataset.modelsUrl).then((response) => response.json()).catch(() => ({}));
  if (!models) return;
  const picked = model.value;
  model.replaceChildren(model[0], ...models.map(({ id }) => new Option(id, id, false, id === picked)));
  showModels();
}

// Words that can no longer be sent are kept with the draft.
function keepWords() {
  if (text.value) addToDraft(text.value);
  dialog.reset();
}

if (dialog) {
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-redirect]");
    if (!button) return;
    target = { id: button.id, ...button.dataset };
    dialog.querySelector("h2").textContent = button.ariaLabel;
    // One agent can be at several tasks.
    document.getElementById("redirect-task").textContent = button.parentElement.querySelector("summary > .hint").textContent;
    showModels();
    fetchModels();
    dialog.showPopover({ source: button });
    outlastDoubleClick(dialog);
  });

  model.addEventListener("change", requireWords);
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event)) dialog.requestSubmit();
  });

  on("htmx:config:request", ({ ctx }) => {
    if (ctx.sourceElement === dialog) ctx.request.action = target.redirect;
  });

  afterRequest("#redirect", (ctx, ok) => {
    if (!ok) return;
    dialog.reset();
    dialog.togglePopover(false);
    announce(gettext("Redirected."));
  });

  dialog.addEventListener("beforetoggle", ({ newState }) => {
    if (newState === "closed" && !document.getElementById(target.id)) keepWords();
  });
  addEventListener("pagehide", () => dialog.matches(":popover-open") && keepWords());
  on("chat:closing", keepWords);
}
