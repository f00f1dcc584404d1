// Shows SVG as an image, in which a browser runs, loads and follows nothing.
import { checkCopies } from "./copies.js";

const NAMESPACES = { xmlns: "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink" };
const ABSOLUTE_LENGTH = /^[\d.]+[a-z]*$/;
const MIN_UNSIZED_WIDTH = 160;
// A diagram shrinks to fit until its words would be too small, and then it scrolls.
const MIN_DIAGRAM_SCALE = 0.7;

export async function show(source, kind) {
  const markup = withNamespaces(source.trim());
  const root = parse(markup);
  checkCopies(root);
  const image = new Image();
  await new Promise((resolve, reject) => {
    const src = URL.createObjectURL(new Blob([markup], { type: "image/svg+xml" }));
    Object.assign(image, { src, alt: root.querySelector("title")?.textContent ?? "", onload: resolve, onerror: () => reject({ fault: "syntax" }) });
  });
  const { width } = root.viewBox.baseVal ?? {};
  image.style.cssText = "display: block; max-width: 100%; margin: auto";
  document.body.style.cssText = "margin: 0; padding: 1rem";
  if (kind === "mermaid") {
    Object.assign(image.style, { width: `${width}px`, minWidth: `${width * MIN_DIAGRAM_SCALE}px` });
    document.documentElement.style.colorScheme = "light dark"; // Or the frame would not be transparent.
  } else if (width && !ABSOLUTE_LENGTH.test(root.getAttribute("width"))) {
    image.style.width = `${Math.max(width, MIN_UNSIZED_WIDTH)}px`;
  }
  document.body.replaceChildren(image);
}

// SVG that was written for a page often lacks them.
function withNamespaces(markup) {
  const missing = Object.entries(NAMESPACES).filter(([name]) => !new RegExp(`<svg\\b[^>]*\\s${name}\\s*=`).test(markup));
  return markup.replace(/<svg\b/, ["<svg", ...missing.map(([name, value]) => `${name}="${value}"`)].join(" "));
}

function parse(markup) {
  const parsed = new DOMParser().parseFromString(markup, "image/svg+xml");
  const mistake = parsed.querySelector("parsererror");
  if (mistake || !(parsed.documentElement instanceof SVGSVGElement)) {
    throw { fault: "syntax", line: /line\D*(\d+)/i.exec(mistake?.textContent)?.[1] };
  }
  return parsed.documentElement;
}
