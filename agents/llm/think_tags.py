from collections.abc import Iterator

from agents.llm.events import Reasoning, Text

OPEN, CLOSE = "<think>", "</think>"
MAX_LEADING_SPACE = 100


class ThinkTags:
    """Parts reasoning from an answer that begins with <think>, wherever the text is split.

    Later in an answer the tag is ordinary text, as it is when the answer is about such tags.
    """

    def __init__(self) -> None:
        self._held = ""
        self._read = self._before

    @property
    def is_in_answer(self) -> bool:
        return self._read == self._answer

    def feed(self, text: str) -> Iterator[Text | Reasoning]:
        text, self._held = self._held + text, ""
        return self._read(text)

    def flush(self) -> Iterator[Text | Reasoning]:
        if held := self._held:
            self._held = ""
            yield Reasoning(held) if self._read == self._inside else Text(held)

    def _before(self, text: str) -> Iterator[Text | Reasoning]:
        start = text.lstrip()
        is_in_time = len(text) - len(start) <= MAX_LEADING_SPACE
        if is_in_time and start.startswith(OPEN):
            self._read = self._inside
            yield from self._inside(start.removeprefix(OPEN))
        elif is_in_time and OPEN.startswith(start):
            self._held = text
        else:
            self._read = self._answer
            yield Text(text)

    def _inside(self, text: str) -> Iterator[Text | Reasoning]:
        thought, closed, rest = text.partition(CLOSE)
        if not closed and (cut := text.rfind("<")) >= 0 and CLOSE.startswith(text[cut:]):
            thought, self._held = text[:cut], text[cut:]
        if thought:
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
