// Streams the live answer into its turn: one stream, and only while the tab can be seen.
// The stream is the reply to this page's own send, or else one that is opened for the turn.
import { appendOutput } from "./call-output.js";
import { emit, on } from "./events.js";
import { foldPastWork, followWork } from "./folding.js";
import { announce, showError } from "./notices.js";
import { appendProse, setProse } from "./prose.js";
import { eventsIn } from "./server-events.js";
import { expectChanges, liveTurn, showChanges } from "./transcript.js";

const REOPEN_AFTER_MS = 400;
const REOPEN_AT_LATEST_MS = 2000;
// So many attempts come quickly, since a restart is soon over.
const QUICK_ATTEMPTS = 50;

// The turn that is being streamed, and how to close its stream.
let current = null;
let failures = 0;

// Morphed, so that unfolded steps stay so, and a button survives until its click is complete.
function showWork(work, html) {
  const asked = work.querySelector(".approval, .retrying")?.id;
  htmx.swap({ text: html, target: work, swap: "innerMorph", sourceElement: work });
  followWork();
  emit("work:changed");
  const asking = work.querySelector(".approval, .retrying");
  if (asking && asking.id !== asked) announce((asking.querySelector("p") ?? asking).textContent);
}

function showWaiting(turn, isWaiting) {
  const line = turn.querySelector(".no-server");
  if (line && line.hidden === isWaiting) line.hidden = !isWaiting;
}

// Returns what shows each event of a stream that starts from the turn's beginning.
function showingIn(turn) {
  const prose = turn.querySelector(".answer > .prose");
  const work = turn.querySelector(".work");
  const reasoning = turn.querySelector(".reasoning");
  let isFirst = true;
  const update = (news) => {
    if (!turn.dataset.streamUrl) return; // It has ended, and is shown whole.
    if (isFirst) reasoning.lastElementChild.replaceChildren();
    isFirst = false;
    failures = 0;
    showWaiting(turn, Boolean(news.awaitsWorker));
    if (news.rows || news.work || (news.work === "" && work.firstChild)) showWork(work, news.rows ?? news.work);
    (news.isFromStart ? setProse : appendProse)(prose, news.text);
    if (news.text) foldPastWork();
    for (const [id, text] of Object.entries(news.nested ?? {})) appendProse(document.getElementById(`written-${id}`), text);
    for (const [id, text] of Object.entries(news.output ?? {})) appendOutput(document.getElementById(`output-${id}`), text);
    if (news.writtenBy) turn.querySelector(".written-by").textContent = news.writtenBy;
    if (news.reasoning) {
      reasoning.lastElementChild.append(news.reasoning);
      reasoning.hidden = false;
    }
  };
  return { update, problem: ({ message }) => showError(message) };
}

function open(turn) {
  const source = new EventSource(`${turn.dataset.streamUrl}?source`);
  const stream = { turn, close: () => source.close() };
  for (const [name, show] of Object.entries(showingIn(turn))) {
    source.addEventListener(name, ({ data }) => show(JSON.parse(data)));
  }
  source.addEventListener("end", () => {
    source.close();
    emit("conversation:changed");
    // If the server goes before it has sent the turn, the stream's end is what asks again.
    setTimeout(replace, REOPEN_AT_LATEST_MS, stream);
  });
  // EventSource resumes by itself after a lost connection, but not after an HTTP error.
  source.addEventListener("error", () => {
    showWaiting(turn, true);
    if (source.readyState !== EventSource.CLOSED) return;
    setTimeout(replace, failures++ < QUICK_ATTEMPTS ? REOPEN_AFTER_MS : REOPEN_AT_LATEST_MS, stream);
  });
  return stream;
}

function follow() {
  const turn = document.hidden ? null : liveTurn();
  // A send's stream outlasts its turn's end, which may come before the chat's title.
  if (turn === current?.turn || (current?.isOwn && !document.hidden && !turn)) return;
  current?.close();
  current = turn && open(turn);
}

function replace(stream) {
  if (current === stream) current = null;
  follow();
}

// Streams the turn that a send's first changes have brought, unless the page had it already.
function adopt(stream, runId) {
  const turn = liveTurn();
  if (turn?.dataset.run !== runId || turn === current?.turn) return stream.close();
  current?.close();
  current = Object.assign(stream, { turn, show: showingIn(turn) });
}

export async function readSend(response, close) {
  const stream = { close, isOwn: true };
  const stopExpecting = expectChanges();
  let isComplete = false;
  try {
    for await (const { name, data } of eventsIn(response)) {
      if (name === "changes") {
        showChanges(data);
        if (!stream.turn) adopt(stream, response.headers.get("Run-Id"));
      } else if (name === "end") {
        isComplete = stream.turn !== liveTurn() || !stream.turn;
      } else if (current === stream) {
        stream.show[name](data);
      }
    }
  } catch (error) {
    if (error.name === "AbortError") isComplete = true;
    else if (error.name !== "TypeError") throw error; // Which is how a lost connection ends.
  } finally {
    stopExpecting();
    if (!isComplete) emit("conversation:changed");
    replace(stream);
  }
}

on("turns:changed", follow);
on("visibilitychange", follow);
follow();
