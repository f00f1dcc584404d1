// Has Mermaid lay out diagrams in a worker, since a large one takes seconds and Stop cannot wait.

const DRAW_WITHIN_MS = 15_000;

let worker = null;
let last = Promise.resolve();

// Resolves to SVG, or rejects with { fault, line }. Diagrams take turns, so each has its own time.
export function drawDiagram(source, isDark) {
  const drawing = last.then(() => draw({ source, isDark }));
  last = drawing.catch(() => {});
  return drawing;
}

function draw(request) {
  worker ??= new Worker("/preview/diagrams.js", { type: "module" });
  let timer;
  return new Promise((resolve, reject) => {
    const giveUp = (fault) => {
      worker.terminate();
      worker = null;
      reject({ fault });
    };
    worker.onerror = () => giveUp("loading");
    worker.onmessage = ({ data }) => {
      if (data.hasBegun) timer = setTimeout(giveUp, DRAW_WITHIN_MS, "intricacy");
      else if (data.svg) resolve(data.svg);
      else reject(data);
    };
    worker.postMessage(request);
  }).finally(() => clearTimeout(timer));
}
