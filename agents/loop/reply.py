"""What one model call has said so far."""

import math
from typing import Any

from agents.errors import RunFailure
from agents.llm import events
from agents.llm.reader import DECLINED
from agents.llm.refusals import ProviderFailure
from agents.llm.think_tags import untagged_length
from agents.llm.tool_calls import ToolCallAssembler
from agents.llm.window import BYTES_PER_TOKEN
from agents.runs.joining import Seam
from agents.runs.progress import Draft
from agents.wording import Wording

MAX_ANSWER_LENGTH = 2_000_000
_JOINED_FIELDS = ("text", "summary")


class Reply:
    def __init__(self, draft: Draft, begun: str = "") -> None:
        """`begun` is the interrupted text that it goes on from."""
        self.draft = draft
        self._seam = Seam(begun)
        self.calls = ToolCallAssembler()
        self._details: list[dict[str, Any]] = []
        self._outline: list[dict[str, Any]] = []
        self._details_length = self._outline_length = 0
        self.has_prompts_count = False
        self._bytes = self._pieces = 0
        self._reported: events.Usage | None = None

    @property
    def length(self) -> int:
        return self.draft.length + len(self._seam.held) + self.calls.length + self._details_length

    def record(self, event: events.Event) -> None:
        step = self.draft.step
        match event:
            case events.Text(text, pieces):
                self._write(self._seam.take(text))
                self._count(text, pieces)
            case events.Reasoning(text, pieces):
                self.draft.reasoning += text
                self._count(text, pieces)
            case events.ReasoningDetail(detail):
                self._add_detail(detail)
            case events.Landmark(kind, kept, length):
                self._outline.append({"kind": kind, "kept": kept, "length": length})
                self._outline_length += len(str(self._outline[-1]))
            case events.ToolCallPiece():
                self.calls.add(event)
                self._count(event.name + event.arguments)
            case events.Usage(is_of_prompt_only=True):
                self._take_estimate(event)
                self.has_prompts_count = True
            case events.Usage():
                self._reported = event
                self._take_report()
            case events.Declining():
                step.finish_reason = DECLINED
            case events.Finish(reason):
                step.finish_reason = reason[:50]
                self._take_report()  # Text that was held back may have come after it.
        if self.length + self._outline_length > MAX_ANSWER_LENGTH:
            message = Wording(
                "The answer passed the limit of {limit:,} characters.", limit=MAX_ANSWER_LENGTH
            )
            raise RunFailure("answer_too_long", message)

    def end(self, limit: int | None = None) -> None:
        """Only for a stream that ended well. What another leaves held is most likely a repeat."""
        self._write(self._seam.close() if self._seam.held else "")
        # On the Responses API, llama.cpp calls an answer that reached its limit completed.
        step = self.draft.step
        if limit and step.usage_is_reported and step.completion_tokens >= limit:
            step.finish_reason = "length"

    def can_begin_again(self, failure: ProviderFailure) -> bool:
        """A second attempt would double any output. A botched call's reasoning is worth that."""
        has_text = self.draft.text or self._seam.held
        return not (has_text if failure.is_botched_call else self.length)

    def begin_again(self, prompt_tokens: int) -> None:
        """Forgets what the last attempt sent, except the reasoning that people have seen."""
        self.calls, self._details, self._outline = ToolCallAssembler(), [], []
        self._details_length = self._outline_length = 0
        self._reported, self.has_prompts_count = None, False
        self._take_estimate(events.Usage(prompt_tokens, self.estimate_completion_tokens()))

    def part_from_reasoning(self) -> None:
        """Finds reasoning that came as text, ended by a tag that was never opened."""
        draft = self.draft
        length = 0 if draft.reasoning else untagged_length(draft.text)
        if length and (length < len(draft.text) or self.calls.length):
            draft.thought_length = length
            if not draft.step.writes_message:
                draft.step.result = draft.settled["text"]

    def replay(self, origin: str) -> dict[str, Any]:
        """What its server may want back with its tool calls."""
        return {
            "origin": origin,
            "reasoning": self.draft.settled["reasoning"],
            "details": self._details,
            "extras": [call.extra for call in self.calls.calls()],
            "outline": self._outline,
        }

    def estimate_completion_tokens(self) -> int:
        """A piece of a stream holds at least one."""
        return max(math.ceil(self._bytes / BYTES_PER_TOKEN), self._pieces)

    def _write(self, text: str) -> None:
        step = self.draft.step
        self.draft.text += text
        step.is_seamless = self._seam.has_found_repeat
        if not step.writes_message:
            step.result = self.draft.text

    def _take_estimate(self, usage: events.Usage) -> None:
        self.draft.step.take_report(usage)
        self.draft.step.usage_is_reported = False

    def _take_report(self) -> None:
        if self._reported:
            self.draft.step.take_report(self._reported)

    def _count(self, written: str, pieces: int = 1) -> None:
        """Some servers report usage as they go. What follows such a report is estimated."""
        step, before = self.draft.step, self.estimate_completion_tokens()
        self._bytes += len(written.encode())
        self._pieces += pieces if written else 0
        if more := self.estimate_completion_tokens() - before:
            step.count(step.prompt_tokens, step.completion_tokens + more)
            step.usage_is_reported = False

    def _add_detail(self, piece: dict[str, Any]) -> None:
        """Text comes in pieces, and a signature covers and closes the whole."""
        last = self._details[-1] if self._details else {}
        is_same = piece.get("type") == last.get("type") and not last.get("signature")
        if not is_same or piece.get("type") not in ("reasoning.text", "reasoning.summary"):
            self._details.append(piece)
            self._details_length += len(str(piece))
            return
        for name, value in piece.items():
            if name in _JOINED_FIELDS or not last.get(name):
                last[name] = (
                    f"{last.get(name) or ''}{value or ''}" if name in _JOINED_FIELDS else value
                )
                self._details_length += len(str(value or "")) + (name not in _JOINED_FIELDS)
