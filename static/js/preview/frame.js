// The only script that runs in a preview's frame. It shows what the page sends, and reports its height.

addEventListener("message", async ({ source, data: { kind, markup }, ports: [port] }) => {
  if (source !== parent) return;
  let facts;
  try {
    const { show } = await import(kind === "html" ? "./page.js" : "./picture.js");
    facts = await show(markup, kind);
  } catch ({ fault = "loading", line }) {
    return port.postMessage({ fault, line });
  }
  const report = () => port.postMessage({ ...facts, height: height() });
  report();
  new ResizeObserver(report).observe(document.documentElement);
  addEventListener("keydown", ({ key, repeat, isComposing }) => {
    if (key === "Escape" && !repeat && !isComposing) port.postMessage({ isEscape: true });
  });
});

// How far down anything has stuck out of the document. Once the frame fits it, that cannot be seen.
let overhang = 0;

function height() {
  const root = document.documentElement;
  const own = Math.ceil(root.getBoundingClientRect().height);
  if (innerWidth && root.scrollHeight > Math.max(own, root.clientHeight)) overhang = root.scrollHeight;
  const scrollbar = innerHeight - root.clientHeight;
  return Math.max(own, overhang) + scrollbar;
}
