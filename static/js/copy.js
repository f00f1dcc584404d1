// The Copy buttons of answers and code blocks.
import { announce, showError } from "./notices.js";
import { gettext } from "./words.js";

const CONFIRM_FOR_MS = 1500;

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A plain-HTTP address has no clipboard API.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (document.execCommand("copy")) return;
  document.removeEventListener("copy", fill);
  throw new Error("refused");
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy], .copy-code");
  if (!button) return;
  try {
    await copy(button.dataset.copy ?? button.closest(".code").querySelector("code").textContent);
  } catch {
    return showError(gettext("The browser did not allow copying."));
  }
  button.textContent = gettext("Copied");
  announce(gettext("Copied."));
  setTimeout(() => (button.textContent = gettext("Copy")), CONFIRM_FOR_MS);
});
