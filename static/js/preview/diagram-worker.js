// The worker's side of diagrams.js.
import "../../vendor/mermaid/mermaid.min.js";

const MISTAKES = ["SYNTAX", "UNSUPPORTED_DIAGRAM"];

addEventListener("message", async ({ data: { source, isDark } }) => {
  postMessage({ hasBegun: true });
  try {
    mermaid.initialize({ theme: isDark ? "dark" : "default", securityLevel: "strict" });
    postMessage({ svg: (await mermaid.render("diagram", source)).svg });
  } catch ({ code, line }) {
    postMessage({ fault: MISTAKES.includes(code) ? "syntax" : "intricacy", line });
  }
});
