// Each of a program's automatic steps has its own notes. A loop reads as one turn, so each is shown once.
const turns = document.getElementById("turns");

function hideRepeats() {
  const seen = new Set();
  for (const turn of turns.querySelectorAll(".turn")) {
    if (!turn.classList.contains("is-automatic")) seen.clear();
    for (const note of turn.querySelectorAll(".work > div > .note")) {
      note.hidden = seen.has(note.textContent);
      seen.add(note.textContent);
    }
  }
}

const hasNote = (node) => node.matches?.(".note, :has(.note)");

new MutationObserver((changes) => {
  if (changes.some(({ addedNodes }) => [...addedNodes].some(hasNote))) hideRepeats();
}).observe(turns, { childList: true, subtree: true });
hideRepeats();
