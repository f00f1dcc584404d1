"""Takes what a running tool shows, at any rate, and adds it to its step at a pace that pages bear.

A step's output only grows while it runs, so viewers are sent it as they are a model's text.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents.llm.events import storable
from agents.models import Step
from agents.tools import terminal
from agents.tools.output import output_of_call

# This much is shown whole, and at once.
WHOLE_LENGTH = 20_000
GATHER_SECONDS = 0.05
# After that, only this much of the newest text is added each second, and the pause doubles with
# each further WHOLE_LENGTH. So the end is always followed, and a day's flood takes under 300,000.
NEWEST_LENGTH = 2000
# No more is looked at in one go, or waits to be shown.
MAX_WAITING_LENGTH = 50_000


@contextmanager
def showing_output(step: Step, on_growth: Callable[[], None]) -> Iterator[None]:
    """Sends the step what `show_output` is given, here or in a task that is started here."""
    output = LiveOutput(step, on_growth)
    token = output_of_call.set(output.write)
    try:
        yield
    finally:
        output_of_call.reset(token)
        output.close()


class LiveOutput:
    def __init__(self, step: Step, on_growth: Callable[[], None]) -> None:
        self._step, self._on_growth = step, on_growth
        self._loop = asyncio.get_running_loop()
        # A tool may write from a thread.
        self._lock = threading.Lock()
        self._waiting = ""
        self._is_due = self._is_closed = False

    def write(self, text: str) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._waiting += terminal.abridged(text, WHOLE_LENGTH, WHOLE_LENGTH)
            if len(self._waiting) > MAX_WAITING_LENGTH:
                self._waiting = self._what_fits(self._waiting)
            if not self._is_due:
                self._is_due = True
                self._loop.call_soon_threadsafe(self._loop.call_later, self._pause, self._show)

    def close(self) -> None:
        self._show()
        with self._lock:
            self._waiting, self._is_closed = "", True

    @property
    def _pause(self) -> float:
        used = len(self._step.output) // WHOLE_LENGTH
        return 2.0 ** (used - 1) if used else GATHER_SECONDS

    def _show(self) -> None:
        with self._lock:
            text, unfinished = terminal.split_unfinished(self._waiting)
            text = self._what_fits(terminal.without_codes(text))
            # What a last carriage return means depends on what follows it.
            shown = text.removesuffix("\r")
            self._waiting, self._is_due = text[len(shown) :] + unfinished, False
        if shown:
            self._step.output += storable(shown)
            self._on_growth()

    def _what_fits(self, text: str) -> str:
        room = max(WHOLE_LENGTH - len(self._step.output), 0)
        return terminal.abridged(terminal.without_overwritten(text), room, NEWEST_LENGTH)
