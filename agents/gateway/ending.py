"""How a history ends: with a person's question, or with an automatic step of its client."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.gateway.restoring import joined
from agents.gateway.wrappers import is_from_person
from agents.llm.dialect import ChatMessage


@dataclass(frozen=True)
class Ending:
    # Where the person's question begins. Without one, this is the history's length.
    question_at: int
    # None for an automatic step.
    question: ChatMessage | None
    # Where a person last spoke, or -1.
    last_spoken_at: int

    @classmethod
    def of(cls, messages: Sequence[ChatMessage], new_from: int) -> "Ending":
        """A question takes in the person's messages just before it, back to `new_from`."""
        count = len(messages)
        spoken_at = next((at for at in reversed(range(count)) if is_from_person(messages, at)), -1)
        by_user = [each["role"] == "user" for each in messages]
        if spoken_at < 0 and all(by_user):
            return cls(0, joined(messages), count - 1)
        if spoken_at < new_from or not all(by_user[spoken_at:]):
            return cls(count, None, spoken_at)
        start = spoken_at
        while start > new_from and is_from_person(messages, start - 1):
            start -= 1
        return cls(start, joined(messages[start:]), spoken_at)
