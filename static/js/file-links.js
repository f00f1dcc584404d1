// Points an answer's links and images at the chat's files, as that answer left them.
import { on } from "./events.js";
import "./prose.js";
import { urlForRun } from "./transcript.js";

const { runFileUrl, runPreviewUrl, fileUrl, previewUrl } = document.getElementById("files").dataset;

// A path in a Markdown file starts from that file's folder.
function resolved(path, beside = "") {
  const parts = beside.split("/").slice(0, -1);
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

function link(element, prose) {
  const run = prose.closest("[data-run]")?.dataset.run;
  const path = resolved(element.dataset.path, prose.dataset.beside);
  // The path is only ever a query's value, so it cannot lead to another route.
  const address = (url) => `${urlForRun(url, run)}?${new URLSearchParams({ path })}`;
  const made = [...(prose.closest(".turn")?.querySelectorAll(".pictures > *") ?? [])].find((each) => each.dataset.path === path);
  const image = element.matches(".picture") && element.querySelector("img");
  element.href = (image && made?.href) || address(run ? runFileUrl : fileUrl);
  if (!image) return void (element.dataset.show = address(run ? runPreviewUrl : previewUrl));
  if (image.src !== element.href) image.src = element.href;
  element.dataset.enlarge = "";
  if (made?.dataset.undone) element.dataset.undone = made.dataset.undone;
  else delete element.dataset.undone;
  // A delegate's text is folded away, so its picture is still wanted under the answer.
  if (made && !prose.closest(".step")) made.hidden = true;
}

const linkFiles = (prose) => prose.querySelectorAll("a[data-path]").forEach((element) => link(element, prose));
const linkAll = () => document.querySelectorAll(".prose").forEach(linkFiles);

on("prose:rendered", linkFiles);
on("turns:changed", linkAll);
linkAll();
