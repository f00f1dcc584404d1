// Keeps a list current. An element with an id and `data-follows` is fetched again and morphed whenever
// the server says that something of this person's has changed. A run's progress counts only for
// `data-follows="chats"` or `"agents"`. It comes from `data-follows-url`, or else from the page's address.
import { on } from "./events.js";
import { showError } from "./notices.js";
import { gettext } from "./words.js";

const REST_MS = 300;

const stale = new Set(); // The ids of the lists that are behind.
let isFetching = false;

const addressOf = (list) => list.dataset.followsUrl ?? location.href;
const isLeaving = () => Boolean(document.querySelector("form[aria-busy]"));

async function refresh(url, lists) {
  const response = await fetch(url, { headers: { "X-Following": "1" }, redirect: "manual" });
  if (isLeaving()) return;
  if ([403, 404].includes(response.status) && url === location.href) {
    for (const list of lists) list.replaceChildren();
    return showError(gettext("This has been deleted, or is no longer shared with you."));
  }
  if (!response.ok) return;
  const page = document.createElement("template");
  page.innerHTML = await response.text();
  for (const list of lists) {
    const fresh = page.content.getElementById(list.id);
    // The reader may have searched for something else meanwhile.
    if (!fresh || !list.isConnected || addressOf(list) !== url) continue;
    await htmx.swap({ text: fresh.outerHTML, target: list, swap: "outerMorph", sourceElement: list });
  }
}

// One round at a time, and none in a tab that nobody is looking at.
async function catchUp() {
  if (isFetching || document.hidden || !stale.size) return;
  isFetching = true;
  const lists = [...stale].map((id) => document.getElementById(id)).filter(Boolean);
  stale.clear();
  // What fails is asked for again when the socket is back.
  await Promise.allSettled([...Map.groupBy(lists, addressOf)].map((each) => refresh(...each)));
  setTimeout(() => {
    isFetching = false;
    catchUp();
  }, REST_MS);
}

on("status:shown", ({ changed = [] }) => {
  for (const { id, dataset } of document.querySelectorAll("[data-follows]")) {
    if (["all", ...dataset.follows.split(" ")].some((topic) => changed.includes(topic))) stale.add(id);
  }
  catchUp();
});

on("list:stale", ({ id }) => {
  stale.add(id);
  catchUp();
});

on("visibilitychange", catchUp);
