// Uploads an agent's documents, or a project's files, one by one.
import { emit } from "./events.js";
import { postFile } from "./post-file.js";
import { gettext } from "./words.js";

const input = document.getElementById("files");
const list = document.getElementById("uploads");

// A refused file keeps its reason until it is dismissed, or sent again.
function addRow(file) {
  for (const refused of list.querySelectorAll("[data-state=failed]")) {
    if (refused.querySelector("[data-name]").textContent === file.name) refused.remove();
  }
  const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
  row.querySelector("[data-name]").textContent = file.name;
  row.querySelector("button").addEventListener("click", () => {
    row.remove();
    input.focus();
  });
  list.append(row);
  return row;
}

input?.addEventListener("change", async () => {
  const queue = [...input.files].map((file) => [file, addRow(file)]);
  input.value = "";
  for (const [file, row] of queue) {
    const progress = row.querySelector("progress");
    const { problem } = await postFile(input, file, progress);
    if (problem) {
      row.dataset.state = "failed";
      row.querySelector("[data-problem]").textContent = gettext("Not added. %(problem)s", { problem });
      progress.remove();
      row.querySelector("button").hidden = false;
    } else {
      row.remove();
      emit("documents:changed");
    }
  }
});
