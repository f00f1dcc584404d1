// Shows Mermaid, SVG or HTML in a frame that can reach neither the app nor the network.
import { drawDiagram } from "./preview/diagrams.js";
import { gettext } from "./words.js";

const MAX_PREVIEW_LENGTH = 2_000_000;
const MAX_DIAGRAM_LENGTH = 50_000;
const LOAD_WITHIN_MS = 30_000;
const KINDS = new Map(Object.entries({ mermaid: "mermaid", mmd: "mermaid", svg: "svg", html: "html", htm: "html" }));

const darkness = matchMedia("(prefers-color-scheme: dark)");
// The last thing that each container was asked to show.
const asked = new WeakMap();

// Takes a code block's language or a file's path.
export const previewKindOf = (name) => KINDS.get(name.split(".").at(-1).toLowerCase()) ?? null;

// Fills the container with the preview, or with why there is none. Resolves to whether there is one.
export async function showPreview(container, kind, source) {
  const request = { kind, source };
  asked.set(container, request);
  container.classList.add("preview");
  container.dataset.kind = kind;
  container.setAttribute("aria-busy", "true");
  const problem = await fill(container, request).catch((problem) => problem);
  if (asked.get(container) !== request) return false;
  container.removeAttribute("aria-busy");
  if (problem) container.replaceChildren(note(explain(problem), "is-problem"));
  return !problem;
}

async function fill(container, request) {
  const { kind, source } = request;
  const limit = kind === "mermaid" ? MAX_DIAGRAM_LENGTH : MAX_PREVIEW_LENGTH;
  if (source.length > limit) throw { fault: "length", limit };
  container.replaceChildren();
  const markup = kind === "mermaid" ? await drawDiagram(source, darkness.matches) : source;
  if (asked.get(container) !== request) return;
  const frame = Object.assign(document.createElement("iframe"), {
    title: gettext("Preview"),
    sandbox: "allow-scripts",
    referrerPolicy: "no-referrer",
    src: "/preview",
  });
  container.append(frame);
  const { isIncomplete } = await converse(frame, { kind, markup });
  if (isIncomplete) frame.after(note(gettext("A preview runs no scripts and loads nothing from elsewhere.")));
}

// The frame answers on a port that only it is given, so no window's message is ever believed.
function converse(frame, content) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, LOAD_WITHIN_MS, { fault: "loading" });
    // It loads again whenever it is moved, as when its answer ends.
    frame.addEventListener("load", () => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => {
        if (data.fault) reject(data);
        else if (data.isEscape) passOnEscape(frame);
        else {
          frame.style.height = `${Number(data.height)}px`;
          resolve(data);
        }
      };
      frame.contentWindow.postMessage(content, "*", [port2]);
    });
  });
}

// Keys go to the frame once it has been clicked, and Escape must still stop the answer.
function passOnEscape(frame) {
  if (document.activeElement !== frame) return;
  frame.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
}

function explain({ fault, line, limit }) {
  switch (fault) {
    case "syntax":
      return line
        ? gettext("This cannot be drawn: there is a mistake on line %(line)s.", { line })
        : gettext("This cannot be drawn: there is a mistake in it.");
    case "length":
      return gettext("This is too long to preview. The limit is %(limit)s characters.", { limit: limit.toLocaleString("en") });
    case "intricacy":
      return gettext("This is too intricate to draw.");
    default:
      return gettext("The preview did not load. Reload the page to try again.");
  }
}

function note(textContent, kind = "") {
  return Object.assign(document.createElement("p"), { className: `preview-note ${kind}`, textContent });
}

darkness.addEventListener("change", () => {
  for (const container of document.querySelectorAll(".preview[data-kind=mermaid]")) {
    if (asked.has(container)) showPreview(container, "mermaid", asked.get(container).source);
  }
});
