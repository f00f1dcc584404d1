// The button in the settings that turns this browser's notifications on and off.
import { standing, turn } from "./browser-notifications.js";

const section = document.getElementById("in-browser");
const button = document.getElementById("notification-switch");

function show() {
  const now = standing();
  for (const part of section.querySelectorAll("[data-when]")) part.hidden = part.dataset.when !== now;
  button.hidden = now !== "on" && now !== "off";
}

button.addEventListener("click", async ({ detail }) => {
  if (detail > 1) return; // The second half of a double click would undo the first.
  await turn(standing() === "off");
  show();
});
addEventListener("storage", show);
addEventListener("focus", show);
show();
