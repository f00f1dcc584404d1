"""The owner's side of a run that is watched from another worker. `mirror.py` is the other."""

import asyncio
import time
from uuid import UUID

from agents import broadcast
from agents.runner.job import Job
from agents.runs.progress import Draft

# The watcher asks again each second.
LAPSE_SECONDS = 5


class Relay:
    """Sends one worker what it lacks of one run's text, each piece with its offset."""

    def __init__(self, job: Job, watcher: UUID) -> None:
        self._job, self._watcher = job, watcher
        self._sent: dict[str, int] = {}
        self._asked_at = 0.0
        # The calls that were open at this revision. The watcher reads the rest from the database.
        self._calls: list[Draft] = []
        self._revision = -1

    def resume_from(self, lengths: dict[str, int]) -> None:
        """Goes on from what the watcher says that it has, so that a lost piece is sent again."""
        self._sent, self._asked_at = dict(lengths), time.monotonic()
        self._send_news()

    async def carry(self) -> None:
        pulse = self._job.execution.nested_pulse
        while True:
            seen = pulse.count
            self._send_news()
            if self._job.settled.is_set() or time.monotonic() - self._asked_at > LAPSE_SECONDS:
                return
            await pulse.after(seen)

    def _send_news(self) -> None:
        job, execution, pieces = self._job, self._job.execution, []
        if self._revision != execution.revision:
            self._revision, self._calls = execution.revision, execution.open_calls
        for call in self._calls:
            if call.step.is_tool and call.step.ended_at:
                continue  # Its output has been abridged, so offsets mean nothing.
            for key, text in texts_of(call).items():
                if len(text) > (offset := self._sent.get(key, 0)):
                    pieces.append((key, offset, text[offset:]))
                    self._sent[key] = len(text)
        news = {
            "type": "run.grew",
            "run_id": str(execution.run.pk),
            "pieces": pieces,
            "revision": [execution.revision, job.settled.is_set(), bool(job.why_unsaved)],
        }
        broadcast.tell_runner(self._watcher, news)


class Relays:
    def __init__(self) -> None:
        self._open: dict[tuple[Job, UUID], tuple[Relay, asyncio.Task[None]]] = {}

    def serve(self, job: Job, watcher: UUID, lengths: dict[str, int]) -> None:
        if (key := (job, watcher)) not in self._open:
            relay = Relay(job, watcher)
            self._open[key] = relay, (task := asyncio.create_task(relay.carry()))
            task.add_done_callback(lambda _: self._open.pop(key))
        self._open[key][0].resume_from(lengths)


def text_key(step_id: UUID, field: str) -> str:
    return f"{step_id}.{field}"


def texts_of(call: Draft) -> dict[str, str]:
    """What a model call has written or a tool has shown, by key."""
    pk, text = call.step.pk, call.text or call.step.live_text
    # A continuation's first words would be joined wrongly if they came before word of their seam.
    seam = {text_key(pk, "seam"): "+"} if call.step.is_seamless else {}
    return {**seam, text_key(pk, "reasoning"): call.reasoning, text_key(pk, "text"): text}
