// Makes HTML the frame's document, less what would connect to a host despite the frame's policy.
import purifier from "../../vendor/dompurify/purify.es.mjs";
import { checkCopies } from "./copies.js";

const LOADING = "script, link[rel~=stylesheet], iframe, object, embed, [src]:not([src^='data:'])";

let isIncomplete = false;

// Scripts, frames, <link>, <meta> and <base> go by default.
const OPTIONS = { WHOLE_DOCUMENT: true, RETURN_DOM: true, ADD_TAGS: ["use"], FORBID_ATTR: ["action", "srcset"] };

purifier.addHook("beforeSanitizeElements", (node) => {
  isIncomplete ||= node instanceof Element && Element.prototype.matches.call(node, LOADING);
});

// A browser may connect to a link's host as soon as it is pointed at.
purifier.addHook("uponSanitizeAttribute", (_, attribute) => {
  const { attrName, attrValue } = attribute;
  isIncomplete ||= attrName.startsWith("on");
  if (/^(xlink:)?href$|^src$/.test(attrName) && !/^(#|data:)/.test(attrValue)) attribute.keepAttr = false;
});

export function show(markup) {
  const root = purifier.sanitize(markup, OPTIONS);
  checkCopies(root);
  document.documentElement.replaceWith(root);
  return { isIncomplete };
}
