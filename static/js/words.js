// The scripts' words in the page's language. makemessages finds each call of gettext().

const catalogue = JSON.parse(document.getElementById("words").textContent);

export function gettext(english, values = {}) {
  return (catalogue[english] ?? english).replace(/%\((\w+)\)s/g, (_, name) => values[name]);
}
