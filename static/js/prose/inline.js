// Describes the text of one paragraph, heading or cell.
import { gettext } from "../words.js";
import { formula } from "./formula.js";
import { isAllowedLink, MAX_DEPTH, parseInline } from "./parser.js";
import { h } from "./patch.js";
import { fileImage, fileLink, pathIn } from "./workspace.js";

const MAX_LENGTH = 20_000;

export const footnoteId = (id, label) => `${id}-note-${encodeURIComponent(label.toWellFormed())}`;

export function inlinesOf(source, { id, definitions }) {
  if (source.length > MAX_LENGTH) return [h("span", { class: "plain" }, [source])];
  const open = [h("")];
  let previous = null;
  for (const token of parseInline(source, definitions)) {
    const { children } = open.at(-1);
    if (token.nesting > 0) {
      const element = token.tag === "a" ? (asCall(token, previous) ?? link(token, "href", [])) : h(token.tag);
      const isTooDeep = open.length > MAX_DEPTH;
      if (!isTooDeep) children.push(element);
      open.push(isTooDeep ? open.at(-1) : element);
    } else if (token.nesting < 0) {
      const { tag, attributes, closing } = open.pop();
      if (closing) children.push(closing);
      if (tag === "a" && children.every((child) => child.trim?.() === "")) children.push(attributes.href ?? attributes["data-path"] ?? "");
    } else if (token.type !== "text" || token.content) {
      // A display formula ends its own line.
      if (token.type !== "softbreak" || !previous?.meta?.isDisplay) children.push(leaf(token, id));
    }
    previous = token;
  }
  return open[0].children;
}

// `handlers[0](event.data)` has the form of a link to a file, and stays as it was written.
function asCall(token, previous) {
  const address = token.attrGet("href");
  const followsName = previous?.type === "text" && /[\w\]]$/.test(previous.content);
  return followsName && pathIn(address) === address ? { ...h("span", {}, ["["]), closing: `](${address})` } : null;
}

function link(token, attribute, children) {
  const address = token.attrGet(attribute);
  if (pathIn(address)) return fileLink(pathIn(address), children);
  const attributes = { target: "_blank", rel: "noopener noreferrer nofollow", title: token.attrGet("title") };
  return h("a", { href: isAllowedLink(address) ? address : null, ...attributes }, children);
}

function leaf(token, id) {
  switch (token.type) {
    case "softbreak":
    case "hardbreak":
      return h("br");
    case "code_inline":
      return h("code", {}, [token.content]);
    case "formula":
      return formula(token);
    case "footnote_ref":
      return h("sup", {}, [h("a", { href: `#${footnoteId(id, token.meta.label)}` }, [`[${token.meta.label}]`])]);
    // Any but the chat's own image would load unasked, and its address can carry the conversation to a stranger.
    case "image":
      if (pathIn(token.attrGet("src"))) return fileImage(pathIn(token.attrGet("src")), token.content);
      return link(token, "src", [gettext("Image: %(name)s", { name: token.content || token.attrGet("src") })]);
    default:
      return token.content;
  }
}
