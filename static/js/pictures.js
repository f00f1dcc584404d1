// Enlarges a picture that is clicked, and says so of one that cannot be loaded.
import { on } from "./events.js";
import { gettext } from "./words.js";

const enlarged = document.getElementById("enlarged");
const image = enlarged.querySelector("img");

function markBroken(img) {
  const picture = img.closest("[data-enlarge], .picture");
  if (picture) picture.dataset.problem = gettext("%(name)s is missing, or cannot be shown as an image.", { name: picture.dataset.path });
}

const markAllBroken = () => document.querySelectorAll(":is([data-enlarge], .picture) img").forEach((img) => img.complete && img.currentSrc && !img.naturalWidth && markBroken(img));

document.addEventListener("click", (event) => {
  const picture = event.target.closest("[data-enlarge]");
  if (!picture || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (picture.dataset.problem) return;
  const { src, alt } = picture.querySelector("img");
  Object.assign(image, { src, alt });
  enlarged.querySelector("a").href = src;
  enlarged.querySelector("h2").textContent = picture.dataset.path;
  enlarged.showModal();
});

enlarged.addEventListener("click", ({ target }) => target.closest("a, h2") || enlarged.close());
enlarged.addEventListener("close", () => image.removeAttribute("src"));
document.addEventListener("error", ({ target }) => target instanceof HTMLImageElement && markBroken(target), true);
document.addEventListener("load", ({ target }) => target.closest?.("[data-enlarge], .picture")?.removeAttribute("data-problem"), true);
on("turns:changed", markAllBroken);
on("chat:closing", () => enlarged.close());
markAllBroken();
