// Where the list of settings is a row, it opens with the current entry in view.

const nav = document.getElementById("settings-nav");
const current = nav.querySelector("[aria-current]");

// Not scrollIntoView, which would also move where Tab starts from.
if (current) {
  const [entry, row] = [current, nav].map((element) => element.getBoundingClientRect());
  nav.scrollLeft += entry.left - row.left - (row.width - entry.width) / 2;
}
