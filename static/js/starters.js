// A starter goes into the composer, after whatever has been typed there.
import { box, setDraft } from "./draft.js";

// The last one, which gives way to another for as long as it ends the draft unchanged.
let offered = "";

document.querySelector(".starters")?.addEventListener("click", ({ target }) => {
  const starter = target.closest("button")?.value;
  if (!starter) return;
  // One that ends in a colon is for the person to finish.
  const text = starter.replace(/:$/, ": ");
  const untouched = [text, offered].find((each) => each && box.value.endsWith(each)) ?? "";
  const typed = box.value.slice(0, box.value.length - untouched.length).trimEnd();
  offered = text;
  setDraft(typed ? `${typed}\n\n${text}` : text);
  box.dispatchEvent(new Event("input", { bubbles: true }));
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
});
