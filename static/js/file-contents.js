// Draws the kinds of preview that the server sends as their source: code, and what needs a frame.
import { on } from "./events.js";
import { showPreview } from "./preview.js";
import { codeBlock } from "./prose/code.js";
import { libraries } from "./prose/libraries.js";
import { patch } from "./prose/patch.js";

const sources = new WeakMap();

function sourceOf(element) {
  if (!sources.has(element)) sources.set(element, element.textContent);
  return sources.get(element);
}

function drawCode() {
  const element = document.querySelector("#files [data-code]");
  // `patch` is a generator, and this runs it to its end without a pause.
  if (element) Array.from(patch(element, [codeBlock({ content: sourceOf(element), info: element.dataset.code })]));
}

on("file:shown", (view) => {
  drawCode();
  const framed = view.querySelector("[data-framed]");
  if (framed) showPreview(framed, framed.dataset.framed, sourceOf(view.querySelector("[data-code]")));
});

libraries.addEventListener("load", drawCode);
