// The directory of agents searches as one types, and shows a pin without waiting for the socket.
import { afterRequest, emit } from "./events.js";

const PAUSE_MS = 150;

const form = document.getElementById("find-agents");
const refresh = () => emit("list:stale", { id: "directory" });

let timer;

function search() {
  const withQuery = (address) => {
    const url = new URL(address);
    if (form.elements.q.value) url.searchParams.set("q", form.elements.q.value);
    else url.searchParams.delete("q");
    return url;
  };
  for (const link of form.querySelectorAll(".segments a")) link.href = withQuery(link.href);
  history.replaceState(null, "", withQuery(location.href));
  refresh();
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});

// The box has the focus, so somebody may have typed before this module loaded.
if (form.elements.q.value !== form.elements.q.defaultValue) search();

afterRequest("#directory .pin", refresh);
