// Describes a code block, with its Copy button, its colours and any preview.
import { previewKindOf } from "../preview.js";
import { gettext } from "../words.js";
import { highlighter } from "./libraries.js";
import { h, lazy } from "./patch.js";
import { previewed } from "./previewed.js";

// Grammars are slow on long code, and some are very slow on a long line.
const MAX_HIGHLIGHTED_LENGTH = 20_000;
const LONG_LINE = /^.{1001}/m;
const SPANS_ONLY = { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"], RETURN_DOM_FRAGMENT: true };

export function codeBlock(token) {
  const { content, info } = token;
  const language = info.trim().split(/\s/)[0];
  const library = language ? highlighter.need() : null;
  const head = content.slice(0, MAX_HIGHLIGHTED_LENGTH);
  const button = lazy("button", { type: "button", class: "copy-code" }, [], () => [gettext("Copy")]);
  const coloured = lazy("span", {}, [head, language, library], () => colour(head, language, library));
  const kind = content.trim() && isClosed(token) && previewKindOf(language);
  let parts;
  const part = (tag, name) => (kind ? [lazy(tag, {}, [kind, content], () => [(parts ??= previewed(kind, content))[name]])] : []);
  return h("div", { class: "code" }, [
    h("div", { class: "code-bar" }, [h("span", {}, [info.trim()]), ...part("span", "button"), button]),
    h("pre", { tabindex: "0" }, [h("code", {}, [coloured, content.slice(head.length)])]),
    ...part("div", "pane"),
  ]);
}

// A whole block spans its content and both fences. A file's text has no `map`, and no preview here.
const isClosed = ({ content, map: [start, end] = [] }) => content.endsWith("\n") && end - start === content.split("\n").length + 1;

// The highlighter's output is the only HTML that is ever parsed for an answer.
function colour(code, language, library) {
  if (!library?.hljs.getLanguage(language) || LONG_LINE.test(code)) return [code];
  const html = library.hljs.highlight(code, { language }).value;
  return spansIn(library.purifier.sanitize(`<span>${html}</span>`, SPANS_ONLY).firstChild);
}

const spansIn = (parent) =>
  [...parent.childNodes].map((node) => node.data ?? h("span", { class: node.className }, spansIn(node)));
