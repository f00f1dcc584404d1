// The tab's title: the page's name, after the count of unread chats.

const MAX_COUNT = 99;

let name = document.title;
let count = 0;

function show() {
  document.title = count ? `(${count > MAX_COUNT ? `${MAX_COUNT}+` : count}) ${name}` : name;
}

export function nameTab(page) {
  name = [page, "stopproject"].filter(Boolean).join(" · ");
  show();
}

export function countInTab(unread) {
  count = unread;
  show();
}
