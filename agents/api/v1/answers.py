"""What a reply does on either route: it is whole or a stream, and a stream says how it ended."""

import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable

from agents import db, sse
from agents.api.errors import refusal_of
from agents.api.v1.fields import Json
from agents.api.v1.following import Following, Outcome, Said
from agents.errors import Problem, Refusal
from agents.runner.feed import while_allowed
from agents.runner.lifecycle import current_runner


class Format(ABC):
    """Writes one run's reply."""

    def __init__(self) -> None:
        self.created = int(time.time())

    @abstractmethod
    def whole(self, said: Said, outcome: Outcome) -> Json: ...

    @abstractmethod
    def opening(self) -> bytes: ...

    @abstractmethod
    def piece(self, new: Said) -> bytes: ...

    @abstractmethod
    def ending(self, outcome: Outcome) -> bytes: ...

    @abstractmethod
    def failure(self, refusal: Refusal) -> bytes: ...


async def stream(
    following: Following, form: Format, is_allowed: Callable[[], object]
) -> AsyncIterator[bytes]:
    """The official client takes a stream that merely closes for a whole answer."""
    is_whole = False

    async def events() -> AsyncIterator[bytes]:
        nonlocal is_whole
        yield form.opening()
        async for new in following.pieces():
            yield form.piece(new) or sse.KEEP_ALIVE
        yield form.ending(await following.outcome())
        is_whole = True

    try:
        async for event in while_allowed(current_runner(), events(), is_allowed):
            yield event
        if not is_whole:
            raise Refusal(401, "invalid_token", "That token has been revoked, or has expired.")
    except (Problem, *db.OUTAGE) as error:
        yield form.failure(refusal_of(error))
