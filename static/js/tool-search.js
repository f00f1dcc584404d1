// Narrows a list of tools to those with the typed words, and unfolds the servers that have any.

function narrow(list, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  for (const shelf of list.querySelectorAll("[data-shelf]")) {
    const rows = [...shelf.querySelectorAll("[data-tool]")];
    for (const row of rows) {
      const said = `${row.dataset.tool} ${row.querySelector(".tool-about").textContent}`.toLowerCase();
      row.hidden = !words.every((word) => said.includes(word));
    }
    shelf.hidden = words.length > 0 && rows.every((row) => row.hidden);
    const fold = shelf.querySelector("details");
    if (!fold) continue;
    fold.dataset.wasOpen ??= fold.open;
    fold.open = words.length > 0 || fold.dataset.wasOpen === "true";
    if (!words.length) delete fold.dataset.wasOpen;
  }
  const status = list.querySelector(".no-match");
  status.textContent = list.querySelector("[data-shelf]:not([hidden])") ? "" : status.dataset.words;
}

const search = (box) => narrow(box.closest("[data-tools]"), box.value);

document.addEventListener("input", ({ target }) => target.matches(".tool-search") && search(target));
// Somebody may have typed before this module loaded.
for (const box of document.querySelectorAll(".tool-search")) if (box.value) search(box);

// Enter would save the form around it.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".tool-search")) event.preventDefault();
});
