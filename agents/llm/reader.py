"""What reading a stream takes on every wire."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from agents.llm.events import Declining, Event, Finish, Reasoning, storable, storable_json
from agents.llm.refusals import ProviderFailure
from agents.llm.think_tags import ThinkTags
from agents.wording import Wording

# Finish reasons, by a word in them. Any other is taken for a plain end.
_LIMIT_REASONS = re.compile("length|max_tokens|context_window")
_FAILING_REASONS = re.compile("error|abort|cancel|insufficient|malformed|unexpected|timeout|failed")
_FILTER_REASONS = re.compile("content_filter|safety|recitation|prohibited|blocklist|spii|refusal")
DECLINED = "refusal"


class StreamReader(ABC):
    """Turns the data of one stream's server-sent events into the events that the loop sees."""

    unreadable: ClassVar[Wording]

    def __init__(self, *, thinks_untagged: bool = False) -> None:
        self.is_finished = self.is_done = self._is_declining = False
        # Whether the model is writing something that its server may not send until it is whole.
        self.is_working_unseen = False
        # How much of the prompt a slow server has said that it has read. It only grows.
        self.percent_read: int | None = None
        self._tags = ThinkTags(is_open=thinks_untagged)
        self._text, self._reasoning = _Characters(), _Characters()

    def read_all(self, chunks: Iterable[str]) -> Iterator[Event]:
        for data in chunks:
            if data.strip() == "[DONE]":
                self.is_done = True
            else:
                yield from self.read(data)
            if self.is_done:
                return

    def read(self, data: str) -> Iterator[Event]:
        """A chunk that holds both text and an error gives its text first."""
        try:
            yield from self._events_in(json.loads(data), data)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError):
            raise ProviderFailure("provider_error", self.unreadable) from None

    def flush(self) -> Iterator[Event]:
        return self._tags.flush()

    @abstractmethod
    def _events_in(self, chunk: Any, data: str) -> Iterator[Event]: ...

    def _said(self, text: str | None) -> Iterator[Event]:
        for whole in self._text.whole(text):
            yield from self._tags.feed(whole)

    def _declined(self, text: str | None) -> Iterator[Event]:
        if text and not self._is_declining:
            self._is_declining = True
            yield Declining()
        yield from self._said(text)

    def _thought(self, text: str | None) -> Iterator[Event]:
        for whole in self._reasoning.whole(text):
            self._tags.is_open = False  # This server parts the reasoning from the answer itself.
            yield Reasoning(whole)

    def _finish(self, stated: str) -> Iterator[Event]:
        reason = storable(stated).lower()
        if _FILTER_REASONS.search(reason):
            failure = ProviderFailure(
                "content_filtered", "The provider's content filter blocked this."
            )
        elif _FAILING_REASONS.search(reason):
            failure = ProviderFailure(
                "provider_error", "The model's server gave up ({reason}).", reason=reason
            )
            failure.is_transient = failure.is_botched_call = "malformed" in reason
        else:
            failure = None
        is_cut_short = bool(_LIMIT_REASONS.search(reason))
        yield from self._tags.flush(is_whole=not (failure or is_cut_short))
        if failure:
            raise failure
        if not self.is_finished:
            self.is_finished = True
            reason = DECLINED if self._is_declining else reason
            yield Finish("length" if is_cut_short else reason)


class _Characters:
    """Joins a surrogate pair that was escaped into two chunks."""

    half = ""

    def whole(self, text: str | None) -> Iterator[str]:
        text = text or ""
        if self.half:
            text = (
                (self.half + text)
                .encode("utf-16", "surrogatepass")
                .decode("utf-16", "surrogatepass")
            )
        self.half = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
        if text := text.removesuffix(self.half):
            yield storable(text)


def checked(value: Any) -> Any:
    """It will be stored and sent back, so it must be strict JSON, and all of it UTF-8."""
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    return storable_json(value)
