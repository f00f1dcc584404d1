// Sends the chosen export. From then on the server imports it, and its status shows how far it is.
import { sendInParts } from "./import/parts.js";
import { gettext } from "./words.js";

const panel = document.getElementById("import");
const [choose, busy, doing, progress, problem] = [
  "[data-choose]", "[data-busy]", "[data-doing]", "[data-busy] progress", "[data-problem]",
].map((selector) => panel.querySelector(selector));
const input = panel.querySelector("[type=file]");
let sending = null;

const isImporting = () => Boolean(sending || panel.querySelector("[data-importing]"));
const showProgress = (fraction) => (progress.value = fraction);

function showStage(words) {
  doing.textContent = words;
  progress.removeAttribute("value");
}

// A ZIP that cannot be read here is sent whole, and the server says what is wrong with it.
async function neededOf(file, signal) {
  if ((await file.slice(0, 2).text()) !== "PK") return file;
  showStage(gettext("Looking for the chats in %(name)s…", { name: file.name }));
  const { slimZip } = await import("./import/slim-zip.js");
  return (await slimZip(file, signal, showProgress).catch(() => null)) ?? file;
}

async function send(file) {
  const { signal } = (sending = new AbortController());
  busy.hidden = false;
  problem.hidden = true;
  try {
    const needed = await neededOf(file, signal);
    showStage(gettext("Sending %(name)s. Keep this page open.", { name: file.name }));
    const stamp = `${file.size} ${file.lastModified}`;
    const fields = { name: file.name, stamp, agentId: panel.querySelector("select")?.value ?? "" };
    await sendInParts(panel.dataset.url, fields, needed, signal, showProgress);
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = signal.aborted;
  }
  const request = signal.aborted ? ["POST", panel.dataset.cancelUrl] : ["GET", panel.dataset.statusUrl];
  await htmx.ajax(...request, { source: panel, target: "#import-status", swap: "outerMorph" });
  sending = null;
  busy.hidden = true;
}

choose.addEventListener("click", () => isImporting() || input.click());
busy.querySelector("button").addEventListener("click", () => sending?.abort());

input.addEventListener("change", () => {
  if (input.files.length && !isImporting()) send(input.files[0]);
  input.value = "";
});
