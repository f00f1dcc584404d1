// Makes a small link of each "[name]" in an answer that names one of its sources.
import { on } from "./events.js";
import "./prose.js";
import { wrapText } from "./wrap-text.js";

const BRACKETED = /[[【]([^[\]【】]+)[\]】]/g;

function linkCitations(prose) {
  const sources = [...(prose.closest(".answer")?.querySelectorAll("[data-citable]") ?? [])];
  if (!sources.length) return;
  wrapText(prose, BRACKETED, ([, name], node) => {
    const source = sources.find(({ textContent }) => [textContent, `From ${textContent}`].includes(name));
    if (!source || node.parentElement.closest("a, code")) return null;
    return Object.assign(document.createElement("a"), { className: "citation", href: source.href, target: "_blank" });
  });
}

on("prose:rendered", linkCitations);
document.querySelectorAll(".prose").forEach(linkCitations);
