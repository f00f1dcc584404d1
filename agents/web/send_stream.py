"""The reply to a page's send: the new turn, its answer as it grows, and the finished turn."""

from collections.abc import AsyncIterator
from contextlib import suppress
from copy import copy

from django.http import HttpRequest, StreamingHttpResponse

from agents import db, sse
from agents.errors import Refusal
from agents.models import Message, Run
from agents.runner.feed import follow
from agents.runner.lifecycle import current_runner
from agents.runs.progress import Draft
from agents.runs.sending import Send
from agents.runs.text import title_from
from agents.runs.turns import Turn
from agents.web.inputs import number_in
from agents.web.live_text import SHORT_LENGTH, LiveTurn
from agents.web.rendering import Viewer
from agents.web.stream import guarded_stream
from agents.web.transcript import Changes, changes_since


class SendStream:
    """A plain turn, beside which nothing has changed, is rendered from what is in memory."""

    def __init__(self, request: HttpRequest, message: Send, run: Run) -> None:
        """The form's `since` is the version that the page shows. `has_queue` is set for a queue."""
        self._request, self._run, self._viewer = request, run, Viewer(message.user)
        self._job = current_runner().jobs.get(run.pk)
        self._since = number_in(request.POST, "since")
        self._is_plain = (
            run.version == self._since + 1
            and Run.question.is_cached(run)  # Otherwise the send is a repeat.
            and len(message.text) < SHORT_LENGTH
            and not (message.attachments or "has_queue" in request.POST)
        )

    def response(self) -> StreamingHttpResponse:
        response = guarded_stream(self._request, self._viewer, self._run.pk, self._events())
        response["Run-Id"], response["Run-State"] = str(self._run.pk), self._run.state
        return response

    async def _events(self) -> AsyncIterator[bytes]:
        run = self._run
        if self._is_plain:
            run.conversation.title = run.conversation.title or title_from(run.question.text)
            yield self._event(self._turn_in_hand(copy(run), []))
        else:
            yield await self._changes()
        awaits_title = False
        if run.state != Run.State.HELD:
            live = LiveTurn(run, self._viewer, may_steer=True, cursor=sse.Cursor())
            async for drafts in follow(current_runner(), run.pk, nested=True):
                yield await live.events_for(drafts)
                job = current_runner().jobs.get(run.pk)  # After a parking it is another.
                if job and drafts and job.execution.run.is_answered and not awaits_title:
                    awaits_title = True
                    yield await self._changes()
            yield await self._changes()
        yield sse.event("end", {})

    async def _changes(self) -> bytes:
        with suppress(Refusal, *db.OUTAGE):  # The page will ask for itself, and be told why not.
            return await self._viewer.render(lambda: self._event(self._read_changes()))
        return sse.KEEP_ALIVE

    def _read_changes(self) -> Changes:
        sent, drafts = self._run, self._job.execution.drafts if self._job else []
        if self._is_plain and drafts and not any(draft.step.is_tool for draft in drafts):
            run = Run.objects.select_related("conversation").find(sent.pk)
            # A whole answer and the run's end each raise the version by one.
            version = sent.version + run.is_answered + bool(run.ended_at)
            is_whole = run.is_answered or run.state == Run.State.DONE
            if is_whole and run.conversation.version == version:
                run.state, run.version = Run.State.DONE, version
                return self._turn_in_hand(run, list(drafts))
        return changes_since(self._viewer.user, sent.conversation_id, self._since)

    def _turn_in_hand(self, run: Run, drafts: list[Draft]) -> Changes:
        run.agent, run.steps_in_hand = self._run.conversation.agent, [d.step for d in drafts]
        answers = [Message(step=d.step, **d.settled) for d in drafts]
        run.conversation.version = run.version
        context = {
            "user": self._viewer.user,
            "conversation": run.conversation,
            "turns": [Turn(self._run.question, run, answers)],
            "takes_part": True,
            "is_in_hand": True,
        }
        return Changes(self._viewer.html("chat/changes.html", context), run.version)

    def _event(self, changes: Changes) -> bytes:
        html, self._since, is_redrawn = changes
        return sse.event("changes", {"html": html, "version": self._since, "isRedrawn": is_redrawn})
