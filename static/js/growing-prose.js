// Applies the stream's updates to an answer. agents/markdown/edits.py explains the edits.

const BATCHES_PER_GROUP = 32;

function removeAfter(parent, node) {
  while (parent.lastChild !== node) parent.lastChild.remove();
}

export class GrowingProse {
  #root;
  #lastFinished = null;
  #tip = null;
  #lastKept = null;

  constructor(root) {
    this.#root = root;
  }

  show({ isFromStart, blocks, tail, edits = [] }) {
    if (tail !== undefined) {
      removeAfter(this.#root, isFromStart ? null : this.#lastFinished);
      this.#root.insertAdjacentHTML("beforeend", blocks);
      this.#lastFinished = this.#root.lastChild;
      this.#root.insertAdjacentHTML("beforeend", tail);
    }
    for (const [name, ...values] of edits) this[name](...values);
  }

  replaceLast(depth, count, html) {
    const parent = this.#elementAt(depth);
    for (let left = count; left > 0; left--) removeAfter(parent, parent.lastElementChild.previousSibling);
    parent.insertAdjacentHTML("beforeend", html);
  }

  placeTip(depth) {
    this.#tip = this.#elementAt(depth);
    this.keepDraft();
  }

  appendText(text) {
    const last = this.#tip.lastChild;
    if (last !== this.#lastKept && last instanceof Text) last.appendData(text);
    else this.#tip.append(text);
  }

  replaceDraft(html) {
    removeAfter(this.#tip, this.#lastKept);
    // Not insertAdjacentHTML, which may join its first text to the node that is kept.
    const template = document.createElement("template");
    template.innerHTML = html;
    this.#tip.append(template.content);
  }

  keepDraft() {
    this.#lastKept = this.#tip.lastChild;
  }

  // In groups, since layout visits each child of a box that has changed.
  replaceDraftWithLines(html) {
    removeAfter(this.#tip, this.#lastKept);
    if (!this.#lastKept || this.#lastKept.childElementCount >= BATCHES_PER_GROUP) {
      this.#tip.insertAdjacentHTML("beforeend", '<span class="lines"></span>');
      this.keepDraft();
    }
    this.#lastKept.insertAdjacentHTML("beforeend", html);
  }

  #elementAt(depth) {
    return depth ? this.#elementAt(depth - 1).lastElementChild : this.#root;
  }
}
