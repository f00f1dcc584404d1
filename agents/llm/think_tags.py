import re
from collections.abc import Iterator

from agents.llm.events import Reasoning, Text

OPEN, CLOSE = "<think>", "</think>"
MAX_LEADING_SPACE = 100
_JSON_OPENING = re.compile(r'[\s\[]{0,100}\{\s{0,100}"')


class ThinkTags:
    """Parts reasoning from an answer that begins with <think>, wherever the text is split.

    Later in an answer the tag is ordinary text, as it is when the answer is about such tags.
    """

    def __init__(self, *, is_open: bool = False) -> None:
        # Whether the model is known to begin inside the tag, which its template opened for it.
        self.is_open = is_open
        self._presumed: list[str] = []
        self._held = ""
        self._read = self._before

    @property
    def is_in_answer(self) -> bool:
        return self._read == self._answer

    def feed(self, text: str) -> Iterator[Text | Reasoning]:
        text, self._held = self._held + text, ""
        return self._read(text)

    def flush(self, *, is_whole: bool = False) -> Iterator[Text | Reasoning]:
        """A whole reply that never closed a tag which it was presumed to be in was an answer."""
        held, self._held = self._held, ""
        if held:
            yield Reasoning(held) if self._read == self._inside else Text(held)
        if is_whole and self.is_open and self._read == self._inside:
            self._read = self._answer
            yield Text("".join([*self._presumed, held]))

    def _before(self, text: str) -> Iterator[Text | Reasoning]:
        start = text.lstrip()
        is_in_time = len(text) - len(start) <= MAX_LEADING_SPACE
        if is_in_time and start.startswith(OPEN):
            self._read, self.is_open = self._inside, False
            yield from self._inside(start.removeprefix(OPEN))
        elif is_in_time and OPEN.startswith(start):
            self._held = text
        else:
            self._read = self._inside if self.is_open else self._answer
            yield from self._read(text)

    def _inside(self, text: str) -> Iterator[Text | Reasoning]:
        thought, closed, rest = text.partition(CLOSE)
        if not closed and (cut := text.rfind("<")) >= 0 and CLOSE.startswith(text[cut:]):
            thought, self._held = text[:cut], text[cut:]
        if thought:
            self._presumed += [thought] if self.is_open else []
            yield Reasoning(thought)
        if closed:
            self._read = self._after
            yield from self._after(rest)

    def _after(self, text: str) -> Iterator[Text | Reasoning]:
        if text := text.lstrip():
            self._read = self._answer
            yield Text(text)

    def _answer(self, text: str) -> Iterator[Text | Reasoning]:
        yield Text(text)


def untagged_length(text: str) -> int:
    """How much of a reply is reasoning that ends at a tag which was never opened, with that tag.

    A tag in code, in JSON, in quotes or between words is one that the answer is about.
    """
    thought, closed, rest = text.partition(CLOSE)
    if not closed or OPEN in thought or thought.count("`") % 2 or _JSON_OPENING.match(thought):
        return 0
    is_mentioned = thought.endswith((" ", '"', "'", "(")) and not rest.startswith("\n")
    return 0 if is_mentioned else len(text) - len(rest.lstrip())
