"""Changes to the unfinished blocks on a page, which static/js/growing-prose.js carries out.

A depth names an element: the one that is reached by going to the last child that many times.
The tip is the element that is being written in, and the draft is what it may yet have replaced.
"""

Edit = tuple[str | int, ...]


def replace_last(depth: int, count: int, html: str) -> Edit:
    """Replaces an element's last `count` child elements."""
    return "replaceLast", depth, count, html


def place_tip(depth: int) -> Edit:
    return "placeTip", depth


def append_text(text: str) -> Edit:
    """Adds to the draft. It is inserted as text, so it is not sanitised."""
    return "appendText", text


def replace_draft(html: str) -> Edit:
    return "replaceDraft", html


def keep_draft() -> Edit:
    """Leaves the draft as it is for good, and begins an empty one."""
    return ("keepDraft",)


def replace_draft_with_lines(html: str) -> Edit:
    """Puts finished lines of code in the draft's place for good, and begins an empty one."""
    return "replaceDraftWithLines", html
