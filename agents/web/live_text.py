"""What one viewer has yet to be sent of a run's reasoning and answer."""

import math

from agents import markdown, sse
from agents.runs.progress import Draft
from agents.runs.rounds import rounds_of
from agents.web.translating import with_translated_buttons


class LiveText:
    """The cursor's `text` is where the unfinished blocks begin in all that the agent has written.

    So a viewer who resumes is sent those blocks whole, and needs nothing of an earlier stream.
    """

    def __init__(self, cursor: sse.Cursor, language: str, *, as_edits: bool) -> None:
        self.cursor = cursor
        self._language = language
        self._as_edits = as_edits
        self._reasoning = self._answer = ""
        # Where the answer begins, after the text of the rounds before it.
        self._answer_start = 0
        self._growing: markdown.GrowingText | None = None
        # How many drafts there were, and which of them held all of the answer.
        self._sole_writer: tuple[int, int] | None = None

    def read(self, drafts: list[Draft]) -> None:
        """Takes what the next update needs from the drafts, which change at any await."""
        self._reasoning = _reasoning_after(self.cursor.reasoning, drafts)
        if self._sole_writer and self._sole_writer[0] == len(drafts):
            self._answer = drafts[self._sole_writer[1]].text
            return
        *earlier, current = rounds_of(drafts)
        start = sum(len(each.text) for each in earlier)
        if start != self._answer_start:
            self._answer_start, self._growing = start, None
        self._answer, self._sole_writer = current.text, None
        for index, draft in enumerate(drafts):
            if draft.step is current.model_call and draft.text and draft.text == current.text:
                self._sole_writer = len(drafts), index

    def update(self, limit: float = math.inf) -> dict[str, object]:
        """Raises markdown.TooLongError rather than parse more than `limit` characters at once."""
        offset = max(self.cursor.text - self._answer_start, 0)
        self._growing = self._growing or markdown.GrowingText(
            offset, as_edits=self._as_edits, translate=self._translated
        )
        update = self._growing.update(self._answer, limit)
        reasoning_sent = self.cursor.reasoning + len(self._reasoning)
        self.cursor = sse.Cursor(reasoning_sent, self._answer_start + self._growing.start)
        is_from_start = "tail" in update and not offset
        return {"reasoning": self._reasoning, "isFromStart": is_from_start, **update}

    def _translated(self, html: str) -> str:
        return with_translated_buttons(html, self._language)


def _reasoning_after(offset: int, drafts: list[Draft]) -> str:
    new = ""
    for draft in drafts:
        new += draft.reasoning[offset:]
        offset = max(offset - len(draft.reasoning), 0)
    return new
