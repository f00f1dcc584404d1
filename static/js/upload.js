// Uploads an agent's documents one by one.
import { emit } from "./events.js";
import { postFile } from "./post-file.js";
import { gettext } from "./words.js";

const input = document.getElementById("files");
const list = document.getElementById("uploads");

function addRow(file) {
  const row = document.getElementById("upload-row").content.firstElementChild.cloneNode(true);
  row.querySelector("[data-name]").textContent = file.name;
  list.append(row);
  return row;
}

input?.addEventListener("change", async () => {
  list.querySelectorAll("[data-state=failed]").forEach((row) => row.remove());
  const queue = [...input.files].map((file) => [file, addRow(file)]);
  input.value = "";
  for (const [file, row] of queue) {
    const progress = row.querySelector("progress");
    const { problem } = await postFile(input, file, progress);
    if (problem) {
      row.dataset.state = "failed";
      row.querySelector("[data-problem]").textContent = gettext("Not added. %(problem)s", { problem });
      progress.remove();
    } else {
      row.remove();
      emit("documents:changed");
    }
  }
});
