// Shows the browser's own notifications, once among all tabs, if this browser has been told to.

const SWITCH = "notifications";
const SHOWN = "notifications-shown";
const REMEMBERED = 200;

const open = new Map();

export function standing() {
  if (!("Notification" in window) || !isSecureContext) return "unavailable";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && localStorage.getItem(SWITCH) !== "off" ? "on" : "off";
}

export async function turn(isOn) {
  localStorage.setItem(SWITCH, isOn ? "on" : "off");
  if (isOn) await Notification.requestPermission();
}

// Two tabs may both get through here, and then the tag makes one notification of their two.
function isFirstToShow(id) {
  const shown = localStorage.getItem(SHOWN)?.split(" ") ?? [];
  if (shown.includes(id)) return false;
  localStorage.setItem(SHOWN, [id, ...shown].slice(0, REMEMBERED).join(" "));
  return true;
}

export function notify({ id, url, heading, body, isWanted }) {
  if (!isWanted || standing() !== "on" || !isFirstToShow(id)) return;
  try {
    open.set(id, new Notification(heading, { body, tag: id }));
  } catch {
    return; // Phones show them only through a service worker.
  }
  open.get(id).onclick = ({ target }) => {
    target.close();
    window.focus();
    // Another page stays as it is, since it may hold a form that is half filled in.
    if (location.pathname !== url && !window.open(url)) location.assign(url);
  };
}

export function keepOnly(ids) {
  for (const [id, notification] of open) {
    if (ids.has(id)) continue;
    notification.close();
    open.delete(id);
  }
}
