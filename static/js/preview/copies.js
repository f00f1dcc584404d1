// SVG can copy a copy, so a few lines can stand for more shapes than a browser could ever draw.

const MAX_ELEMENTS = 200_000;
const REFERENCE = /^\s*#(.+?)\s*$|url\(["'\s]*#([^"')\s]+)/;

// Throws if there are too many elements, with each reference counted as a copy.
export function checkCopies(root) {
  const named = new Map([...root.querySelectorAll("[id]")].reverse().map((each) => [each.id, each]));
  const sizes = new Map();
  const sizeOf = (element) => {
    if (!sizes.has(element)) {
      sizes.set(element, 0); // A browser draws nothing of a cycle.
      const parts = [...element.children, ...referredToBy(element).map((id) => named.get(id))].filter(Boolean);
      sizes.set(element, parts.reduce((sum, part) => sum + sizeOf(part), 1));
    }
    return sizes.get(element);
  };
  if (sizeOf(root) > MAX_ELEMENTS) throw { fault: "intricacy" };
}

function referredToBy(element) {
  if (element.localName === "a") return [];
  return [...element.attributes].map(({ value }) => REFERENCE.exec(value)).filter(Boolean).map(([, id, inUrl]) => decoded(id ?? inUrl));
}

function decoded(id) {
  try {
    return decodeURIComponent(id);
  } catch {
    return id;
  }
}
