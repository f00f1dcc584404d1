// Puts elements around parts of text that is already on the page.

// Text directly in a [data-markdown] is source that has yet to be rendered.
const isShown = ({ parentElement }) => !parentElement.matches("[data-markdown]") && !parentElement.closest("math");

// `wrapperFor` is given each match and its text node. It returns an empty element, or nothing.
export function wrapText(root, pattern, wrapperFor) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter(isShown)) {
    for (const match of [...node.data.matchAll(pattern)].reverse()) {
      const wrapper = wrapperFor(match, node);
      if (!wrapper) continue;
      const text = node.splitText(match.index);
      text.splitText(match[0].length);
      text.replaceWith(wrapper);
      wrapper.append(text);
    }
  }
}
