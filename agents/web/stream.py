"""A live answer as rendered HTML, for the page."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.translation import get_language
from django.views.decorators.http import require_GET

from agents import db, markdown, sse
from agents.errors import Problem
from agents.models import Run, Step
from agents.models.prepared import Prepared
from agents.models.sessions import session_key_of, user_of_session
from agents.runner.feed import follow, while_allowed
from agents.runner.lifecycle import current_runner
from agents.runs.details import is_open_to, visible_run
from agents.runs.rounds import rounds_of
from agents.web.access import action
from agents.web.language import in_language
from agents.web.translating import translated, with_translated_buttons
from agents.web.work import work_context
from stopproject.short_route import by_short_route

# A browser opens six connections to a host, and Stop needs one. Further tabs are sent what is
# new and hung up on, so their EventSource polls.
STREAMS_PER_SESSION = 4
RECONNECT = b"retry: 400\n\n"
# A longer unfinished block is rendered on a thread, and less often.
INLINE_RENDER_LENGTH = 1500
RENDER_REST_RATIO = 9

_joined = Prepared(lambda user, pk: Run.objects.joined_by(user).filter(pk=pk).values("pk"))
_open_streams: Counter[str] = Counter()


@by_short_route
@require_GET
@action
async def stream(request: HttpRequest, user: User, pk: UUID) -> StreamingHttpResponse:
    run, may_steer = await db.look_up(lambda: (visible_run(user, pk), bool(_joined(user, pk))))
    # The events are made after the view has returned, when its language is no longer active.
    language = get_language()
    events = _rendered(run, user, sse.Cursor.of(request), may_steer, language)
    session = session_key_of(request)

    def is_allowed() -> bool:
        viewer = user_of_session(session)
        return viewer is not None and is_open_to(viewer, pk)

    events = while_allowed(current_runner(), _with_problems(events, language), is_allowed)
    return sse.response(_rationed(events, session))


async def _with_problems(events: AsyncIterator[bytes], language: str) -> AsyncIterator[bytes]:
    try:
        async for event in events:
            yield event
    except Problem as problem:
        yield sse.event("problem", {"message": in_language(translated, language)(problem.message)})


async def _rationed(events: AsyncIterator[bytes], session: str) -> AsyncIterator[bytes]:
    yield RECONNECT
    if _open_streams[session] >= STREAMS_PER_SESSION:
        yield await anext(events, b"")
        return
    _open_streams[session] += 1
    try:
        async for event in events:
            yield event
    finally:
        _open_streams[session] -= 1
        if not _open_streams[session]:
            del _open_streams[session]


async def _rendered(
    run: Run, user: User, cursor: sse.Cursor, may_steer: bool, language: str
) -> AsyncIterator[bytes]:
    """Sends the steps when they change, and of the text only its unfinished Markdown block.

    The cursor's `text` is where that block begins in all that the run's agent has written.
    """
    render = in_language(render_to_string, language)
    shown_states = None
    async for drafts in follow(current_runner(), run.pk):
        started = time.monotonic()
        reasoning = "".join(draft.reasoning for draft in drafts)
        *earlier, current = rounds_of(drafts)
        start = sum(len(each.text) for each in earlier)
        offset = max(cursor.text, start)
        update: dict[str, object] = {
            "reasoning": reasoning[cursor.reasoning :],
            "isFromStart": offset == start,
        }
        steps = (draft.step for draft in drafts)
        states = [step.outward_state for step in steps if _is_shown_as_work(step)]
        is_slow = len(unfinished := current.text[offset - start :]) > INLINE_RENDER_LENGTH
        if states != shown_states:
            shown_states, is_slow = states, is_slow or bool(states)
            context = work_context(run, drafts, user, may_steer)
            update["work"] = (
                await asyncio.to_thread(render, "chat/work.html", context) if states else ""
            )
        blocks, tail, advance = (
            await asyncio.to_thread(markdown.render_growing, unfinished)
            if is_slow
            else markdown.render_growing(unfinished)
        )
        update["blocks"] = with_translated_buttons(blocks, language)
        update["tail"] = with_translated_buttons(tail, language)
        cursor = sse.Cursor(max(cursor.reasoning, len(reasoning)), offset + advance)
        spent = time.monotonic() - started
        yield sse.event("update", update, cursor)
        if is_slow:
            await asyncio.sleep(min(spent * RENDER_REST_RATIO, 1))
    yield sse.event("end", {}, cursor)


def _is_shown_as_work(step: Step) -> bool:
    is_nested = step.is_tool or step.parent_id is not None
    return is_nested or bool(step.note or step.retry_at or step.place)
