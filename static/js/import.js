// Sends the chosen export. XMLHttpRequest, since fetch() reports no progress.
const form = document.getElementById("import");
const [choose, busy, progress, problem, result] = [
  "[data-choose]", "[data-busy]", "progress", "[data-problem]", "[data-result]",
].map((selector) => form.querySelector(selector));
const input = form.elements.file;

function show({ isBusy = false, why = "", html = "" }) {
  busy.hidden = !isBusy;
  choose.ariaDisabled = isBusy; // Not `disabled`, which would drop the keyboard's focus.
  problem.hidden = !why;
  problem.textContent = why;
  result.innerHTML = html;
}

function explain(text) {
  try {
    return `${form.dataset.refused} ${JSON.parse(text).message}`;
  } catch {
    return form.dataset.lost;
  }
}

function send(body) {
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => progress.removeAttribute("value");
  request.onloadend = ({ target: { status, response } }) =>
    show(status === 200 ? { html: response } : { why: explain(response) });
  request.open("POST", form.action);
  request.send(body);
  show({ isBusy: true });
}

choose.addEventListener("click", () => busy.hidden && input.click());

input.addEventListener("change", () => {
  if (!input.files.length) return;
  if (input.files[0].size > Number(form.dataset.maxBytes)) show({ why: form.dataset.tooLarge });
  else send(new FormData(form));
  input.value = "";
});
