"""What a request has that is not stored yet, in the form in which it is to be stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.gateway.digests import exact_digest
from agents.gateway.ending import Ending
from agents.gateway.matching import Known, Match, positions_of
from agents.gateway.texts import NewTexts
from agents.llm.dialect import IMAGES, ChatMessage
from agents.runs.client_words import AN_IMAGE
from agents.runs.text import title_from


@dataclass(frozen=True)
class Sequel:
    """How a request takes up the reply of an earlier one."""

    earlier: Known
    # The client's results, by the positions of their steps.
    results: dict[int, str]
    # Whether the stored reply and those results say all that the client has sent of them.
    is_faithful: bool
    # Whether no person has spoken since.
    is_same_loop: bool

    @classmethod
    def of(cls, match: Match, messages: Sequence[ChatMessage], ending: Ending) -> "Sequel":
        reply, *answers = messages[match.start : match.end] or [{}]
        positions = positions_of(reply.get("tool_calls", ()), match.known)
        results = {
            positions[each["tool_call_id"]]: each["content"]
            for each in answers
            if each["tool_call_id"] in positions
        }
        is_whole = len(results) == len(answers) == len(match.known.handed)
        is_faithful = match.is_exact and is_whole and not any(IMAGES in each for each in answers)
        return cls(match.known, results, is_faithful, ending.last_spoken_at < match.end)


@dataclass(frozen=True)
class News:
    """The images and instructions are in `texts`, and are named by their digests elsewhere."""

    texts: NewTexts
    system_pieces: list[str]
    # The client's version of the earlier run's reply and results.
    retold: list[ChatMessage]
    # What comes before the question: since those results, or in a new chat since the beginning.
    before: list[ChatMessage]
    # None for an automatic step.
    question: str | None
    images: list[str]
    title: str
    # Tells apart requests whose histories have one digest. It is empty if the request has a match.
    details_digest: str

    @classmethod
    def of(
        cls,
        instructions: str,
        system: str,
        messages: Sequence[ChatMessage],
        ending: Ending,
        match: Match | None,
    ) -> "News":
        """`system` is the part of the instructions that a later request may inherit."""
        texts, asked = NewTexts(), ending.question
        start, end = (match.start, match.end) if match else (0, 0)
        spoken = messages[ending.last_spoken_at]["content"] if ending.last_spoken_at >= 0 else ""
        return cls(
            texts,
            texts.of_instructions(system),
            texts.to_store(messages[start:end]),
            texts.to_store(messages[end : ending.question_at]),
            (asked["content"] or AN_IMAGE) if asked else None,
            texts.of_images(asked or {}),
            title_from(spoken),
            "" if match else exact_digest(messages, instructions),
        )

    def after(self, history: Sequence[ChatMessage]) -> "News":
        """Returns it for a new chat, which must begin with all that came before the question.

        This runs on the database's writer, so it hashes nothing but the history's images.
        """
        return replace(self, retold=[], before=self.texts.to_store(history))
