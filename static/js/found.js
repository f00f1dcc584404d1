// Shows the message that a search found, and highlights in its turn the words that the server names.
import { afterRequest, on } from "./events.js";
import "./prose.js";
import { hold } from "./scrolling.js";
import { wrapText } from "./wrap-text.js";

const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Thai}]`;
const LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{N}\p{M}]`;
const NOT_INSIDE_A_WORD = `(?!(?<=${LETTER})${LETTER})`;
const PARTS = { user: ".asked .files, .asked [data-wording]", assistant: ".answer .prose:not(.step .prose)" };

const turns = document.getElementById("turns");
const { foundTurn, foundRole, foundWords } = turns.dataset;

const parts = () => [...turns.querySelectorAll(`#${foundTurn} :is(${Object.values(PARTS)})`)];

function place() {
  const message = `#${foundTurn} :is(${PARTS[foundRole]})`;
  return turns.querySelector(`${message} mark`) ?? turns.querySelector(message) ?? document.getElementById(foundTurn);
}

function highlight(part) {
  if (!foundWords) return;
  // The words hold only letters and digits, so nothing in them needs escaping.
  const words = foundWords.split(" ").sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`${NOT_INSIDE_A_WORD}(?:${words.join("|")})${NOT_INSIDE_A_WORD}`, "gu");
  wrapText(part, pattern, (_, node) => !node.parentElement.closest("mark, button, .hint, .remarks") && document.createElement("mark"));
}

// Once the reader has moved on, a reload opens the chat at its end.
const forget = () => history.replaceState(null, "", turns.dataset.url);

function reloadToWrite() {
  history.replaceState(null, "", "#draft");
  location.reload();
}

// The keyboard and a screen reader start from what was found, and a phone's keyboard stays down.
function takeFocus() {
  document.getElementById(foundTurn)?.setAttribute("tabindex", -1);
  document.getElementById(location.hash.slice(1) || foundTurn)?.focus({ preventScroll: true });
}

if (foundTurn) {
  on("prose:rendered", (prose) => parts().includes(prose) && highlight(prose));
  on("turns:changed", () => (document.getElementById(foundTurn) ? parts().forEach(highlight) : forget()));
  on("composer:sent", forget);
  afterRequest("#carry-on", (ctx, ok) => ok && reloadToWrite());
  parts().forEach(highlight);
  hold(place);
  takeFocus();
}
