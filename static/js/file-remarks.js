// Asks what there is to say of the attached files, again whenever they, the model or the tools change.
import { on } from "./events.js";
import { list, nameOf, rows, showRemarks } from "./file-rows.js";
import { shownChoice } from "./model-choice.js";
import { announce } from "./notices.js";

const RETRY_MS = 3000;

let asked = null;
let isCodeOn = false;

async function refresh() {
  const { id: model, name } = shownChoice();
  const attached = rows("[data-id]");
  const query = new URLSearchParams([["model", model], ...attached.map((row) => ["file", row.dataset.id])]);
  if (isCodeOn) query.set("code", "on");
  // The agent's own model has no id, so only its name shows that it has changed.
  const key = `${query} ${name}`;
  if (key === asked?.key) return;
  const mine = (asked = { key });
  if (!attached.length) return;
  const response = await fetch(`${list.dataset.remarksUrl}?${query}`).catch(() => null);
  const remarks = response?.ok && (await response.json().catch(() => null));
  if (mine !== asked) return;
  if (remarks) show(attached, remarks);
  else if (!(response?.status < 500)) setTimeout(askAgain, RETRY_MS);
}

function show(attached, remarks) {
  const news = [];
  for (const row of attached) {
    const words = () => [...row.querySelectorAll(".remarks p")].map((line) => line.textContent).join(" ");
    const before = words();
    showRemarks(row, remarks[row.dataset.id] ?? {});
    if (words() && words() !== before) news.push(`${nameOf(row)}: ${words()}`);
  }
  if (news.length) announce(news.join(" "));
}

function askAgain() {
  asked = null;
  refresh();
}

if (list) {
  on("attachments:changed", refresh);
  on("model:shown", refresh);
  on("tools:shown", (names) => {
    if (names.has("run_code") === isCodeOn) return;
    isCodeOn = !isCodeOn;
    refresh();
  });
  // Staff may have changed the agent or its model in another tab.
  addEventListener("focus", askAgain);
}
