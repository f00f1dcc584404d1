// Send, which becomes Stop from the moment of sending until the run has ended.
import { attachedIds, forgetAttached, pendingNames } from "./attachments.js";
import { box, setDraft } from "./draft.js";
import { enterAddsLine, enterAddsNote, enterQueues } from "./enter-setting.js";
import { afterRequest, emit, on } from "./events.js";
import { isComposing, onDeliberateClick, onDeliberateEnter } from "./intent.js";
import { readSend } from "./live-answer.js";
import { addNote } from "./notes.js";
import { announce, hideError, showError } from "./notices.js";
import { isPicking, pickOr } from "./prompt-picker.js";
import { hasRun, liveTurn, runSentAs, shownVersion } from "./transcript.js";
import { gettext } from "./words.js";

const form = document.getElementById("composer");
const button = document.getElementById("send-or-stop");
const meanwhile = document.getElementById("meanwhile");
const keepRunning = document.getElementById("keep-running");

let sending = null; // A send that the server has not answered yet.
let unconfirmed = null; // The last send that failed, and that may have arrived all the same.
let accepted = null; // A run that the server has accepted, and the transcript lacks so far.
let stopped = null; // A run that has been stopped, whatever the transcript still says.

export function liveRun() {
  if (hasRun(accepted)) accepted = null;
  const id = accepted ?? liveTurn()?.dataset.run;
  return id === stopped ? undefined : id;
}

const isEmpty = () => !box.value.trim() && !attachedIds().length;
const wouldQueue = () => enterQueues() && !isEmpty();
const hasText = () => Boolean(box.value.trim());
const wouldAddNote = () => enterAddsNote() && hasText();
const isSteering = ({ ctrlKey, metaKey }) => ctrlKey || metaKey;

function render() {
  const mode = sending || liveRun() ? "stop" : "send";
  meanwhile.hidden = !liveRun() || isEmpty();
  document.getElementById("add-note").hidden = !hasText();
  const stopKeys = wouldQueue() || wouldAddNote() ? gettext("Stop (Escape)") : gettext("Stop (Enter or Escape)");
  button.title = mode === "stop" ? stopKeys : "";
  emit("composer:changed");
  if (mode === button.dataset.mode) return;
  button.dataset.mode = mode;
  button.querySelector("use").setAttribute("href", mode === "stop" ? "#i-stop" : "#i-up");
  button.querySelector("span").textContent = mode === "stop" ? gettext("Stop") : gettext("Send");
  if (mode === "send" && !unconfirmed) keepRunning.checked = false;
}

// crypto.randomUUID() is missing on a plain-HTTP address.
const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function send(whenBusy = "reject") {
  const text = box.value;
  const limit = Number(form.dataset.maxLength);
  const length = text.length > limit ? [...text].length : text.length;
  const names = pendingNames().join(", ");
  if (names) return showError(gettext("Not ready yet: %(names)s. Wait a moment, or remove what you can do without.", { names }));
  if (sending || isEmpty()) return;
  if (length > limit) {
    const [has, may] = [length, limit].map((count) => count.toLocaleString(document.documentElement.lang));
    return showError(gettext("The message has %(has)s characters; the limit is %(may)s.", { has, may }));
  }
  sending = { text, whenBusy, files: attachedIds(), id: unconfirmed?.text === text ? unconfirmed.id : randomId() };
  unconfirmed = null;
  form.requestSubmit();
  setDraft("");
  announce(gettext("Sending…"));
  emit("composer:sent");
  render();
}

export function stop() {
  emit("composer:stopping");
  if (sending) {
    sending.stopWanted = true;
    if (!liveRun()) return announce(gettext("Stopping…"));
  }
  button.dataset.stopId = liveRun();
  htmx.ajax("POST", button.dataset.stopUrl.replace("RUN", liveRun()), { source: button });
}

function sendOrStop() {
  if (button.dataset.mode === "stop") stop();
  else send();
}

function onEnter(event) {
  if (isPicking()) pickOr(() => button.dataset.mode === "send" && !enterAddsLine() && send());
  else if (isSteering(event)) send("interrupt");
  else if (button.dataset.mode === "stop" && wouldQueue()) send("queue");
  else if (button.dataset.mode === "stop" && wouldAddNote()) addNote(liveRun());
  else sendOrStop();
}

// The server has the message, as its reply says or, if that is slow or lost, the transcript.
function markSent(sent, runId, isHeld = false) {
  if (!isHeld) accepted = runId;
  forgetAttached(sent.files);
  if (sent === unconfirmed && box.value.startsWith(sent.text)) {
    setDraft(box.value.slice(sent.text.length).trimStart());
    hideError();
  }
  sending = unconfirmed = null;
  form.elements.new_agent?.remove();
  if (sent.stopWanted && liveRun()) stop();
}

function afterSend(ctx, ok) {
  if (ctx.request.body.get("client_id") !== sending?.id) {
    if (!ok) hideError(); // The transcript has confirmed it already.
  } else if (ok) {
    const isHeld = ctx.response.headers.get("Run-State") === "held";
    markSent(sending, ctx.response.headers.get("Run-Id"), isHeld);
    if (isHeld) announce(gettext("Queued."));
  } else {
    setDraft([sending.text, box.value].filter(Boolean).join("\n\n"));
    [sending, unconfirmed] = [null, sending];
  }
  render();
}

function showKeepRunning() {
  const turn = liveTurn();
  if (turn) keepRunning.checked = "keepsRunning" in turn.dataset;
}

if (form) {
  onDeliberateClick(button, ({ pointerType }) => {
    sendOrStop();
    if (pointerType === "mouse") box.focus();
  });

  onDeliberateEnter(box, onEnter, (event) => enterAddsLine() && !isPicking() && !isSteering(event));
  box.addEventListener("input", render);
  for (const name of ["attachments:changed", "draft:replaced", "enter:changed"]) on(name, render);
  on("chat:closed", () => {
    accepted = null;
    render();
  });
  on("run:begun", ({ runId }) => {
    accepted = runId;
    render();
  });
  meanwhile.addEventListener("click", ({ target }) => {
    if (target.value === "note") addNote(liveRun());
    else if (target.value) send(target.value);
    box.focus();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.repeat || isComposing(event)) return;
    const closesSomething = document.querySelector(":popover-open:not(#notice), :modal");
    if (!closesSomething && button.dataset.mode === "stop") stop();
  });

  form.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    ctx.request.body.set("client_id", sending.id);
    ctx.request.body.set("when_busy", sending.whenBusy);
    for (const id of sending.files) ctx.request.body.append("attachments", id);
    ctx.request.body.set("since", shownVersion());
    if (document.querySelector("#queue li")) ctx.request.body.set("has_queue", "on");
    ctx.request.headers.Accept = "text/event-stream";
  });

  // htmx would wait for the whole reply, which lasts as long as the answer.
  form.addEventListener("htmx:before:response", (event) => {
    const { ctx } = event.detail;
    ctx.isStreamed = ctx.response.headers.has("Run-Id");
    if (!ctx.isStreamed) return;
    event.preventDefault();
    readSend(ctx.response.raw, () => ctx.request.abort());
  });

  keepRunning.addEventListener("change", () => {
    if (liveTurn()) htmx.ajax("POST", liveTurn().dataset.keepUrl, { source: keepRunning });
  });

  afterRequest("#composer", afterSend);
  afterRequest("#keep-running", (ctx, ok) => ok || showKeepRunning());
  afterRequest("#send-or-stop", (ctx, ok) => {
    if (ok) stopped = button.dataset.stopId;
    render();
  });
  on("turns:changed", () => {
    const sent = sending ?? unconfirmed;
    if (sent && runSentAs(sent.id)) markSent(sent, runSentAs(sent.id));
    showKeepRunning();
    render();
  });
  showKeepRunning();
  render();
}
