"""Times a stream by its tokens. A read timeout would not do: keep-alives would reset it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from agents.llm.endpoint import Timeouts
from agents.llm.refusals import ProviderFailure
from agents.wording import Wording

# After its last token a server may still send usage, but need not close the stream.
AFTER_FINISH_SECONDS = 3


class Watchdog:
    def __init__(self, timeouts: Timeouts) -> None:
        self._timeouts = timeouts
        self._loop = asyncio.get_running_loop()
        self._scope = anyio.CancelScope()
        self._has_begun = self._has_finished = False
        self._silence = timeouts.silence
        self._deadline = self._loop.time() + timeouts.first_token
        self._timer = self._loop.call_at(self._deadline, self._check)

    def feed(self, *, is_finish: bool = False) -> None:
        if self._has_finished:
            return
        self._has_begun, self._has_finished = True, is_finish
        allowed = AFTER_FINISH_SECONDS if is_finish else self._silence
        self._deadline = self._loop.time() + allowed
        # A later deadline is noticed when the timer fires, which spares each token a new timer.
        if self._deadline < self._timer.when():
            self._timer.cancel()
            self._check()

    def note_reading(self) -> None:
        """A server that has read more of the prompt is at work, so the wait begins again."""
        if not self._has_begun:
            self._deadline = self._loop.time() + self._timeouts.first_token

    def allow_for(self, *, unseen_work: bool) -> None:
        self._silence = (self._timeouts.patient if unseen_work else self._timeouts).silence
        if self._has_begun:
            self.feed()

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            with self._scope:
                yield
        finally:
            self._timer.cancel()
        if self._scope.cancelled_caught and not self._has_finished:
            raise ProviderFailure(
                "provider_timeout",
                Wording("The model fell silent for {seconds:g} s.", seconds=self._silence)
                if self._has_begun
                else Wording(
                    "The model wrote nothing within {seconds:g} s.",
                    seconds=self._timeouts.first_token,
                ),
            )

    def _check(self) -> None:
        if self._loop.time() >= self._deadline:
            self._scope.cancel()
        else:
            self._timer = self._loop.call_at(self._deadline, self._check)
