// Uploads a file with XMLHttpRequest, since fetch() reports no progress.
import { gettext } from "./words.js";

export const csrfToken = () => document.querySelector("[name=csrfmiddlewaretoken]").value;

const failure = (status) => gettext("The server failed with HTTP %(status)s.", { status });

// Posts a file to an input's `data-url`. Resolves to {reply} or {problem, code}.
export function postFile(input, file, progress, signal, onUploaded) {
  const limit = Number(input.dataset.maxBytes);
  if (file.size > limit) return { problem: gettext("The file is over the limit of %(size)s MiB.", { size: limit / 2 ** 20 }) };
  return new Promise((resolve) => {
    const body = new FormData();
    body.append("file", file);
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    request.upload.onload = () => {
      progress.removeAttribute("value"); // The server is reading it.
      onUploaded?.();
    };
    request.onabort = () => resolve({});
    request.onerror = () => resolve({ problem: gettext("The server could not be reached.") });
    request.onload = () => {
      if (request.status < 400) resolve({ reply: request.response });
      else resolve({ problem: request.response?.message ?? failure(request.status), code: request.response?.error });
    };
    signal?.addEventListener("abort", () => request.abort());
    request.open("POST", input.dataset.url);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.send(body);
  });
}
