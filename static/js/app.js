// What every signed-in page does.
import "./agent-list.js";
import "./button-values.js";
import "./dialogs.js";
import "./focus.js";
import "./follow.js";
import "./moved-buttons.js";
import "./notices.js";
import "./status.js";
import "./stop-requests.js";
import "./unread.js";

// Drafts are not left behind for the next person at this browser.
document.getElementById("sign-out").addEventListener("submit", () => sessionStorage.clear());
