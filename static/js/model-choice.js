// The model and effort that the next answer will use. A pick is part of the draft until it has been sent.
import { draftPick, setDraftPick } from "./draft.js";
import { afterRequest, emit, on } from "./events.js";

const model = document.getElementById("model");
const effort = document.getElementById("effort");

// A choice is {id, name, effort, takesEffort, isWithdrawn}.
function storedChoice() {
  const { value: id, dataset } = document.getElementById("chosen");
  return { ...dataset, id, takesEffort: "takesEffort" in dataset, isWithdrawn: "isWithdrawn" in dataset };
}

function store({ id, name, effort, takesEffort }) {
  const chosen = document.getElementById("chosen");
  chosen.value = id;
  Object.assign(chosen.dataset, { name, effort });
  chosen.toggleAttribute("data-takes-effort", takesEffort);
  chosen.removeAttribute("data-is-withdrawn");
}

export function shownChoice() {
  const [stored, picked] = [storedChoice(), draftPick()];
  // Without a picker, only the effort of an earlier pick still counts.
  return model ? (picked ?? stored) : { ...stored, effort: (picked ?? stored).effort };
}

export function pick(changes) {
  setDraftPick({ ...shownChoice(), ...changes });
  render();
}

function render() {
  const [stored, choice] = [storedChoice(), shownChoice()];
  effort.hidden = !choice.takesEffort;
  effort.value = choice.takesEffort ? choice.effort : "";
  if (choice.id === stored.id && effort.value === stored.effort) setDraftPick(null);
  emit("model:shown");
  if (!model) return;
  model.value = choice.id;
  document.getElementById("model-name").textContent = choice.name;
  document.getElementById("model-withdrawn").hidden = !choice.isWithdrawn;
}

if (effort) {
  effort.addEventListener("change", () => pick({ effort: effort.value }));
  on("htmx:finally:swap", render);
  // The chat has it from then on, although a plain turn's reply does not say so.
  afterRequest("#composer", ({ request: { body } }, ok) => {
    const isAsSent = (body.get("model") ?? "") === shownChoice().id && body.get("effort") === effort.value;
    if (!ok || !isAsSent) return;
    store({ ...shownChoice(), effort: effort.value });
    setDraftPick(null);
  });
  render();
}
