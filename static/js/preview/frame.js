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

function height() {
  const root = document.documentElement;
  const scrollbar = innerHeight - root.clientHeight;
  const overflow = root.scrollHeight > root.clientHeight ? root.scrollHeight : 0;
  return Math.ceil(Math.max(root.getBoundingClientRect().height, overflow) + scrollbar);
}
