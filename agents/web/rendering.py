"""Renders away from the event loop, on one thread at a time for each person."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.translation import get_language

from agents import db
from agents.web.language import in_language

P = ParamSpec("P")
T = TypeVar("T")

REST_RATIO = 9
MAX_REST_SECONDS = 1

_turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


@dataclass
class Viewer:
    """A person and their language, which is no longer active when a stream's events are made."""

    user: User
    language: str = field(default_factory=get_language)
    rests_until: float = 0

    def html(self, template: str, context: dict[str, Any]) -> str:
        return in_language(render_to_string, self.language)(template, context)

    async def render(self, page: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Waits for this person's earlier renderings, so that a thread is left for other people."""
        turn = _turns.setdefault(self.user.pk, asyncio.Lock())

        def pass_turn(work: asyncio.Task[T]) -> None:
            turn.release()
            if not work.cancelled():
                work.exception()  # An unread refusal would be logged once its reader has left.

        await turn.acquire()
        work = asyncio.create_task(db.render(in_language(page, self.language), *args, **kwargs))
        work.add_done_callback(pass_turn)
        return await asyncio.shield(work)  # Its thread stays busy although its reader has left.

    async def render_update(self, update: Callable[[], T]) -> T:
        """Renders for a stream, which rests afterwards for several times as long as that took."""
        await asyncio.sleep(self.rests_until - time.monotonic())
        started = time.monotonic()
        made = await self.render(update)
        now = time.monotonic()
        self.rests_until = now + min((now - started) * REST_RATIO, MAX_REST_SECONDS)
        return made


def partial_swap(element_id: str, swap: str, html: str) -> str:
    """Has htmx put rendered HTML in its own place."""
    return f'<hx-partial id="{escape(element_id)}" hx-swap="{swap}">{html}</hx-partial>'
