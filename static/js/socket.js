// The status socket. It stays open in a hidden tab: it is how the server knows that we are here.
import { emit } from "./events.js";
import { deliverKeptStops, hasKeptStops } from "./kept-stops.js";

// A restart is soon over, and an answer may be waiting for its page. So the first attempts come quickly.
const QUICK_ATTEMPTS = 40;
const QUICK_DELAY_MS = 600;
const MAX_DELAY_MS = 3000;

export const statusUrl = document.getElementById("sidebar-lists").dataset.statusUrl;

// A page's other scripts may still be loading, and would miss a message. htmx starts on a timer.
const pageIsListening = new Promise((resolve) => addEventListener("DOMContentLoaded", () => setTimeout(resolve)));

let socket;
let failures = 0;
let retry;

function connectLater() {
  const delay = Math.min(150 * 2 ** failures, failures++ < QUICK_ATTEMPTS ? QUICK_DELAY_MS : MAX_DELAY_MS);
  retry = setTimeout(connect, delay * (0.75 + Math.random() / 2));
}

async function connect() {
  clearTimeout(retry);
  // An open socket lets an answer come back after a restart, so a Stop for it goes first.
  if (hasKeptStops() && !(await deliverKeptStops())) return connectLater();
  const { search } = new URL(statusUrl, location.href);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/status${search}`);
  socket.onopen = () => {
    failures = 0;
    emit("socket:open");
  };
  socket.onmessage = async ({ data }) => {
    await pageIsListening;
    const message = JSON.parse(data);
    emit(`socket:${message.type}`, message);
  };
  socket.onclose = () => {
    emit("socket:closed");
    connectLater();
  };
}

export function sendOverSocket(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

// A page that is kept for the Back button is not an open page.
addEventListener("pagehide", () => {
  clearTimeout(retry);
  if (!socket) return;
  socket.onclose = null;
  socket.close();
});
addEventListener("pageshow", ({ persisted }) => persisted && connect());

connect();
