"""A copy of a run that this worker does not own, shared by all its viewers here.

Steps come from the database. Text comes from the owner as it arrives, and from the database when
the owner cannot be heard. Text only ever grows, so the longer of the two is the newer.
A run that has no worker cannot change, so it is read again only when it is known to have moved.
"""

import asyncio
import contextvars
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from uuid import UUID

import anyio

from agents import broadcast, db
from agents.errors import Refusal
from agents.loop.pulse import Pulse
from agents.models import Run
from agents.models.run import NOBODY
from agents.runner.relay import text_key, texts_of
from agents.runner.vigil import Vigil
from agents.runs.progress import Draft
from agents.runs.rounds import stored_drafts
from agents.runs.whole_answers import add_handed_over_text

# A piece has the key of the text that it belongs to, its offset there, and its characters.
Piece = tuple[str, int, str]

POLL_SECONDS = 0.25
ASK_SECONDS = 1
# No run outlives this much of an outage.
OUTAGE_SECONDS = 3
# A run with more steps is read on the threads that no live run needs.
MANY_STEPS = 50


class Stored(NamedTuple):
    # None once the run has ended.
    owner: UUID | None
    version: int
    is_handed_over: bool
    drafts: list[Draft]
    open_calls: list[Draft]
    check_in_count: int


class Mirror:
    def __init__(self, run_id: UUID, worker: UUID, vigil: Vigil) -> None:
        self.run_id, self._worker, self._vigil = run_id, worker, vigil
        self.drafts: list[Draft] = []
        self.nested_pulse = Pulse()
        self.pulse = Pulse(also=self.nested_pulse)
        self.viewers = self.check_in_count = 0
        self.has_ended = self.is_handed_over = False
        self.refusal: Refusal | None = None
        self._open_calls: list[Draft] = []
        self._texts: dict[str, str] = {}
        self._owner: UUID | None = None
        self._version = 0
        self._revision: object = None
        self._stale = Pulse()
        self._heard_at = self._asked_at = -math.inf

    async def reflect(self) -> None:
        """Keeps the copy current until the run has ended, or its last viewer has left."""
        loaded, failing_since = None, math.inf
        try:
            while self.viewers:
                seen = self._stale.count
                try:
                    if seen != loaded or time.monotonic() - self._heard_at > 2 * ASK_SECONDS:
                        await self._load()
                        loaded, failing_since = seen, math.inf
                        if not self._owner:
                            return
                        if self._owner == NOBODY:
                            with self._vigil.over(self.run_id, self._version, self.look_again):
                                await self._stale.after(seen)
                            continue
                except db.OUTAGE as error:
                    failing_since = min(failing_since, time.monotonic())
                    if time.monotonic() - failing_since > OUTAGE_SECONDS:
                        self.refusal = db.refusal_for(error)
                        return
                self._ask_owner()
                with anyio.move_on_after(POLL_SECONDS):
                    await self._stale.after(seen)
        finally:
            self.has_ended = True
            self.pulse.beat()

    def look_again(self) -> None:
        self._stale.beat()

    def hear(self, pieces: Sequence[Piece], revision: object) -> None:
        self._heard_at = time.monotonic()
        for key, offset, text in pieces:
            held = self._texts.get(key, "")
            if offset <= len(held):  # Otherwise a piece was lost, and the next asking brings it.
                self._texts[key] = held + text[len(held) - offset :]
        if revision != self._revision:
            self._revision = revision
            self._stale.beat()
        for call in self._open_calls:
            if self._catch_up(call):
                (self.pulse if call.step.writes_message else self.nested_pulse).beat_soon()

    async def _load(self) -> None:
        read = db.read_slowly if len(self.drafts) > MANY_STEPS else db.read
        stored = await read(_stored, self.run_id)
        if stored.owner != self._owner:
            self._revision, self._heard_at, self._asked_at = None, -math.inf, -math.inf
        self._owner, self._version = stored.owner, stored.version
        self.drafts, self._open_calls = stored.drafts, stored.open_calls
        self.is_handed_over, self.check_in_count = stored.is_handed_over, stored.check_in_count
        for call in self._open_calls:
            for key, text in texts_of(call).items():
                self._texts[key] = max(self._texts.get(key, ""), text, key=len)
            self._catch_up(call)
        self.pulse.beat()

    def _catch_up(self, call: Draft) -> bool:
        """Gives a call what has been heard of it, and returns whether any of that is new."""
        step, had = call.step, call.length + len(call.step.live_text)
        reasoning, text = (self._texts[text_key(step.pk, name)] for name in ("reasoning", "text"))
        step.is_seamless |= text_key(step.pk, "seam") in self._texts
        if step.writes_message:
            call.reasoning, call.text = reasoning, text
        else:
            step.live_text = text
        return call.length + len(step.live_text) > had

    def _ask_owner(self) -> None:
        if self._owner not in {None, NOBODY} and time.monotonic() - self._asked_at >= ASK_SECONDS:
            self._asked_at = time.monotonic()
            request = {
                "type": "run.watched",
                "run_id": str(self.run_id),
                "watcher": str(self._worker),
                "lengths": {key: len(text) for key, text in self._texts.items()},
            }
            broadcast.tell_runner(self._owner, request)


class Mirrors:
    def __init__(self, worker: UUID) -> None:
        self._worker, self._vigil = worker, Vigil()
        self._open: dict[UUID, tuple[Mirror, asyncio.Task[None]]] = {}

    def of(self, run_id: UUID) -> Mirror:
        if run_id not in self._open:
            mirror = Mirror(run_id, self._worker, self._vigil)
            task = asyncio.create_task(self._reflect(mirror), context=contextvars.Context())
            self._open[run_id] = mirror, task
        return self._open[run_id][0]

    @contextmanager
    def watching(self, run_id: UUID, *, afresh: bool = False) -> Iterator[Mirror]:
        mirror = self.of(run_id)
        mirror.viewers += 1
        if afresh:
            mirror.look_again()
        try:
            yield mirror
        finally:
            mirror.viewers -= 1
            if not mirror.viewers:
                mirror.look_again()  # With no viewers, this ends it.

    def check_in_count(self, run_id: UUID) -> int:
        return self.of(run_id).check_in_count if run_id in self._open else 0

    def look_again(self, run_id: UUID) -> None:
        if run_id in self._open:
            self.of(run_id).look_again()

    def hear(self, run_id: UUID, pieces: Sequence[Piece], revision: object) -> None:
        if run_id in self._open:
            self.of(run_id).hear(pieces, revision)

    def wake_viewers(self) -> None:
        for mirror, _ in self._open.values():
            if mirror.pulse.count:  # Otherwise it has nothing to show yet.
                mirror.pulse.beat()

    async def _reflect(self, mirror: Mirror) -> None:
        try:
            await mirror.reflect()
        finally:
            del self._open[mirror.run_id]


def _stored(run_id: UUID) -> Stored:
    rows = Run.objects.filter(pk=run_id)
    run = rows.only("worker", "version", "ended_at", "resumed_by_id", "check_ins").first()
    drafts = stored_drafts(run_id)
    lacks_text = not all(draft.text for draft in drafts if draft.step.writes_message)
    if run and not run.ended_at and lacks_text and rows.exclude(resumed_by_id=None).exists():
        return _stored(run_id)  # Its messages passed to another run while they were being read.
    if run and run.resumed_by_id:
        add_handed_over_text(run, drafts)
    return Stored(
        owner=run.worker if run and not run.ended_at else None,
        version=run.version if run else 0,
        is_handed_over=bool(run and run.resumed_by_id),
        drafts=drafts,
        open_calls=[draft for draft in drafts if not draft.step.ended_at],
        check_in_count=len(run.check_ins or ()) if run else 0,
    )
