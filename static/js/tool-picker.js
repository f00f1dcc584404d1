// An agent's tools: keeps each server's choice and tally in step with the choices of its tools.
import "./tool-search.js";
import { gettext } from "./words.js";

const shelves = () => document.querySelectorAll("#tool-picker [data-shelf]");
const wholeOf = (shelf) => shelf.querySelector(":scope > .tool-choice");
const rowsOf = (shelf) => [...shelf.querySelectorAll("[data-tool]")];
const choiceIn = (part) => part?.querySelector(":checked")?.value ?? "";

function choose(part, value) {
  const inputs = [...part.querySelectorAll("input")];
  const wanted = inputs.some((input) => input.value === value && input.disabled) ? "ask" : value;
  for (const input of inputs) input.checked = input.value === wanted;
}

// A server stays whole while none of its tools is off, and none is freer than the server's choice.
function followRows(shelf) {
  const whole = wholeOf(shelf);
  if (!whole) return;
  const offered = rowsOf(shelf).filter((row) => !("gone" in row.dataset)).map(choiceIn);
  const fitting = { allow: ["allow", "ask"], ask: ["ask"] }[choiceIn(whole)];
  if (fitting && offered.every((choice) => fitting.includes(choice))) return;
  choose(whole, rowsOf(shelf).every((row) => choiceIn(row) === "off") ? "off" : "");
}

function tally(shelf) {
  const asksBeforeActing = document.querySelector("[name=asks_before_acting]").checked;
  const rows = rowsOf(shelf).filter((row) => !("gone" in row.dataset));
  const used = rows.filter((row) => choiceIn(row) !== "off");
  const asking = used.filter((row) => choiceIn(row) === "ask" || (asksBeforeActing && "acts" in row.dataset));
  const isWhole = "hasWhole" in shelf.dataset && ["ask", "allow"].includes(choiceIn(wholeOf(shelf)));
  const counts = { used: used.length, all: rows.length, asking: asking.length };
  const parts = [
    isWhole ? gettext("All, and any that it adds") : rows.length && gettext("%(used)s of %(all)s on", counts),
    asking.length && gettext("%(asking)s with approval", counts),
  ];
  shelf.querySelector("[data-tally]").textContent = parts.filter(Boolean).join(" · ");
}

const tallyAll = () => shelves().forEach(tally);

// A click, since a choice that is already made may be made again, to reset the tools. Arrow keys click too.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("#tool-picker input")) return;
  const shelf = target.closest("[data-shelf]");
  if (target.closest("[data-tool]")) followRows(shelf);
  else if (shelf) for (const row of rowsOf(shelf)) choose(row, "gone" in row.dataset ? "off" : target.value);
  tallyAll();
});

// A tool with no choice follows its server, and Django takes only 1,000 fields.
document.addEventListener("formdata", ({ formData }) => {
  for (const shelf of shelves()) {
    if (!wholeOf(shelf)) continue;
    const usual = choiceIn(wholeOf(shelf)) || "off";
    for (const row of rowsOf(shelf)) if (choiceIn(row) === usual) formData.delete(`tool:${row.dataset.tool}`);
  }
}, { capture: true });

addEventListener("pageshow", tallyAll);
tallyAll();
