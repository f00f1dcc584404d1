"""What one reader has yet to be sent of a live turn: as Markdown for the page, or as HTML."""

from copy import copy
from dataclasses import replace
from typing import Any

from agents import markdown, sse
from agents.models import Run
from agents.runner.lifecycle import current_runner
from agents.runs.progress import Draft
from agents.web.rendering import Viewer
from agents.web.shown_work import ShownWork
from agents.web.work import is_shown_as_work, work_context

# A run with no work to show, and less text than this, is read without a thread.
SHORT_LENGTH = 10_000


class LiveTurn:
    """Reads the whole run, on a thread, only when its steps change, and otherwise its open calls.

    The cursor's `text` counts all that the agent has written, in earlier rounds too.
    """

    def __init__(self, run: Run, viewer: Viewer, may_steer: bool, cursor: sse.Cursor) -> None:
        self._run, self._viewer, self._may_steer, self.cursor = run, viewer, may_steer, cursor
        self._work = ShownWork(viewer)
        self._drafts: list[Draft] | None = None
        self._revision: object = None
        self._in_tree: list[Draft] = []
        # This call is writing the answer, and `_sent` counts its text and reasoning so far sent.
        self._writer: Draft | None = None
        self._sent = (0, 0)
        # How a continuation meets the text before it is known only from its first words.
        self._awaits_seam = False

    async def events_for(self, drafts: list[Draft]) -> bytes:
        # A mirror replaces its list when the steps change, and a job counts the changes.
        job = current_runner().jobs.get(self._run.pk)
        revision = len(drafts), job and job.execution.revision
        has_seam = self._awaits_seam and self._writer and self._writer.text
        if drafts is self._drafts and revision == self._revision and not has_seam:
            return self._additions() or sse.KEEP_ALIVE
        self._drafts, self._revision = drafts, revision
        if _is_short(drafts):
            return self._catch_up(drafts)
        return await self._viewer.render_update(lambda: self._catch_up(drafts)) + self._additions()

    def _catch_up(self, drafts: list[Draft]) -> bytes:
        live = list(drafts)
        still = [_as_it_is_now(draft) for draft in live]
        context = work_context(self._run, still, self._viewer.user, self._may_steer)
        self._writer, self._in_tree = None, []
        for draft, seen in zip(live, still, strict=True):
            if seen.step.ended_at:
                continue
            if seen.step.writes_message:
                self._writer, self._sent = draft, (len(seen.text), len(seen.reasoning))
                self._awaits_seam = bool(context["text"] and not seen.text)
            elif not seen.step.is_for_title:
                self._in_tree.append(draft)
        start = sum(len(each.text) for each in context["rounds"])
        offset = max(self.cursor.text - start, 0)
        self.cursor = replace(self.cursor, text=start + offset)
        text, reasoning = context["text"][offset:], context["reasoning"][self.cursor.reasoning :]
        news = self._work.news(context) | {"writtenBy": context["written_by"]}
        waits = {"awaitsWorker": True} if context["awaits_worker"] else {}
        return self._update(text, reasoning, isFromStart=not offset, **news, **waits)

    def _additions(self) -> bytes:
        text = reasoning = ""
        if writer := self._writer:
            text = "" if self._awaits_seam else writer.text[self._sent[0] :]
            reasoning = writer.reasoning[self._sent[1] :]
            self._sent = self._sent[0] + len(text), self._sent[1] + len(reasoning)
        added = self._work.text_added_to(draft.step for draft in self._in_tree)
        return self._update(text, reasoning, **added) if text or reasoning or added else b""

    def _update(self, text: str, reasoning: str, **more: Any) -> bytes:
        sent = self.cursor
        self.cursor = sse.Cursor(sent.reasoning + len(reasoning), sent.text + len(text))
        return sse.event("update", {"text": text, "reasoning": reasoning, **more}, self.cursor)


class LiveText:
    """Serves a client that renders no Markdown. The cursor is where unfinished blocks begin."""

    def __init__(self, run: Run, viewer: Viewer, may_steer: bool, cursor: sse.Cursor) -> None:
        self._run, self._viewer, self._may_steer, self.cursor = run, viewer, may_steer, cursor
        self._states: list[object] | None = None

    async def events_for(self, drafts: list[Draft]) -> bytes:
        return await self._viewer.render_update(lambda: self._update(drafts))

    def _update(self, drafts: list[Draft]) -> bytes:
        states: list[object] = [d.step.outward_state for d in drafts if is_shown_as_work(d.step)]
        context = work_context(self._run, list(drafts), self._viewer.user, self._may_steer)
        start = sum(len(each.text) for each in context["rounds"])
        offset = max(self.cursor.text - start, 0)
        blocks, tail, finished = markdown.render_growing(context["text"][offset:])
        reasoning = context["reasoning"][self.cursor.reasoning :]
        self.cursor = sse.Cursor(self.cursor.reasoning + len(reasoning), start + offset + finished)
        update = {"reasoning": reasoning, "isFromStart": not offset, "blocks": blocks, "tail": tail}
        if states != self._states:
            self._states = states
            update["work"] = self._viewer.html("chat/work.html", context) if states else ""
        return sse.event("update", update | {"edits": []}, self.cursor)


def _is_short(drafts: list[Draft]) -> bool:
    """Says whether the run is only a short answer, with or without its title."""
    return len(drafts) <= 2 and not any(
        is_shown_as_work(draft.step) or draft.length > SHORT_LENGTH for draft in drafts
    )


def _as_it_is_now(draft: Draft) -> Draft:
    """Copies a draft, since the run goes on writing while a thread reads it."""
    return replace(draft, step=draft.step if draft.step.ended_at else copy(draft.step))
