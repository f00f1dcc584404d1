// XMLHttpRequest, since fetch() reports no progress.

export const csrfToken = () => document.querySelector("[name=csrfmiddlewaretoken]").value;

// Posts a file to an input's `data-url`. Resolves to {reply} or {problem}.
export function postFile(input, file, progress, signal) {
  const limit = Number(input.dataset.maxBytes);
  if (file.size > limit) return { problem: `The file is over the limit of ${limit / 2 ** 20} MiB.` };
  return new Promise((resolve) => {
    const body = new FormData();
    body.append("file", file);
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    request.upload.onload = () => progress.removeAttribute("value"); // The server is reading it.
    request.onabort = () => resolve({});
    request.onerror = () => resolve({ problem: "The server could not be reached." });
    request.onload = () => {
      if (request.status < 400) resolve({ reply: request.response });
      else resolve({ problem: request.response?.message ?? `The server failed with HTTP ${request.status}.` });
    };
    signal?.addEventListener("abort", () => request.abort());
    request.open("POST", input.dataset.url);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.send(body);
  });
}
