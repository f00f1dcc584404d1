"""Text that was written for a terminal, made fit for a page or a model."""

import re

GAP = "\n[…]\n"

# Colours and movements of the cursor, titles and links, and the short sequences.
_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
_UNPRINTABLE = re.compile(rf"{_SEQUENCE}|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]{0,50}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]?)\Z")


def as_shown(text: str) -> str:
    """Returns what would be left on the screen: no codes, and a progress bar's last state."""
    return without_overwritten(without_codes(text)).replace("\r", "")


def without_codes(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def split_unfinished(text: str) -> tuple[str, str]:
    """Sets apart a code at the end whose rest has yet to come."""
    unfinished = _UNFINISHED.search(text)
    return (text[: unfinished.start()], unfinished[0]) if unfinished else (text, "")


def without_overwritten(text: str) -> str:
    """A carriage return clears its line once more is written on it.

    One stays at each end of the text, where it bears on what came before or comes next.
    """
    if "\r" not in text:
        return text
    first, *others = (line.rstrip("\r").rpartition("\r") for line in text.split("\n"))
    lines = [first[1] + first[2], *(last for _, _, last in others)]
    return "\n".join(lines) + ("\r" if text.endswith("\r") else "")


def abridged(text: str, head: int, tail: int) -> str:
    """Keeps this many characters of each end, with a mark where the middle was."""
    return text if len(text) <= head + len(GAP) + tail else text[:head] + GAP + text[-tail:]
